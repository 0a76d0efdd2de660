// The interface between the request pool and an inference engine: a network, its compiled form, and requests.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "skerry/model.hpp"
#include "skerry/region.hpp"

namespace skerry {

/// An inference request, used by one batch at a time. Any method may throw, and the request stays usable.
class Request {
 public:
  /// Waits for a started run and its `done` to end.
  virtual ~Request() = default;

  /// Binds packed tensors, one for each of the model's inputs, without a copy. They stay alive until the run ends.
  virtual void bind(std::span<const Tensor> inputs) = 0;
  virtual void run() = 0;
  /// Returns at once and calls `done` later, on any thread, exactly once unless it throws. Only if `can_start()`.
  /// Another thread may bind and start this request again while `done` is still returning.
  virtual void start(std::function<void(std::exception_ptr)> done) = 0;
  /// One tensor for each of the model's outputs. They stay valid when the request runs again.
  virtual std::vector<Tensor> outputs() = 0;
};

class CompiledNetwork {
 public:
  virtual ~CompiledNetwork() = default;

  /// A new request. Requests must not outlive this object.
  virtual std::unique_ptr<Request> make_request() const = 0;
  virtual bool can_start() const = 0;
};

/// How a pipeline will use a network.
struct NetworkUse {
  /// The tensors of one item. Axes that vary from item to item are `any_size`.
  std::vector<Shape> inputs;
  /// Above 1, a run takes 1 to `batch` items, stacked along the first axis of every input and output.
  int batch = 1;
  /// How many requests can run at once, each on one thread.
  int streams = 1;
  /// The inputs that come as NHWC, although the model and `inputs` have them as NCHW.
  std::vector<std::size_t> channels_last;

  bool operator==(const NetworkUse&) const = default;
};

/// A model as its engine has read it. Its methods may be called from several threads.
class Network {
 public:
  virtual ~Network() = default;

  /// The outputs' types for inputs of these shapes, as far as the engine can tell without running.
  /// Throws a `UsageError` with the reason if the model cannot take them.
  virtual std::vector<Type> output_types(std::span<const Shape> inputs) const = 0;
  /// Why items of these shapes cannot be stacked along the first axis, or nothing if they can.
  virtual std::string batch_obstacle(std::span<const Shape> inputs) const = 0;
  /// Whether an NCHW input is faster as one of a use's `channels_last`.
  virtual bool prefers_channels_last(std::size_t /*input*/) const { return false; }
  /// A device from whose memory it takes inputs too, as it does from the processor's.
  virtual MemorySpace input_space() const { return {}; }
  virtual std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const = 0;
};

}  // namespace skerry
