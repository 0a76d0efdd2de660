#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "core/engine.hpp"
#include "core/node.hpp"
#include "runtime/loaded_plan.hpp"
#include "runtime/workers.hpp"
#include "skerry/pipeline.hpp"

namespace skerry {

/// Where plans come from. The runtime knows nothing else of the compiler.
struct PlanSource {
  std::function<Plan(std::span<const Type> inputs)> plan;
  /// Fills in the islands' code. The models compile meanwhile.
  std::function<void(Plan&)> generate;
  ConvertFrame convert = nullptr;
  /// Whether `plan` may give one that was made for another pixel format.
  bool gives_other_formats = false;
};

/// An input of a pipeline.
struct InputSpec {
  std::string name;
  /// As it was declared, which may be `unknown`.
  Type type;
  bool used = true;
};

/// Where a pipeline file defines each step and input, by name.
using StepPlaces = std::map<std::string, std::shared_ptr<const FilePlace>>;

/// What the calls and streams of one pipeline share: its workers, its models' pools, and a plan for each recent format.
class Runtime {
 public:
  static constexpr std::size_t most_plans = 32;

  Runtime(std::vector<InputSpec> inputs, std::shared_ptr<const Signature> signature, StepPlaces places, int threads,
          PlanSource source);

  const std::vector<InputSpec>& inputs() const { return inputs_; }
  const std::shared_ptr<const Signature>& signature() const { return signature_; }
  Workers& workers() { return workers_; }
  PipelineStats stats() const;
  /// The error with the file and the line of its step, as fields and before its message, and with this source.
  std::exception_ptr located(const std::exception_ptr& error, const std::string& source = {}) const;

  /// For calls, and streams without a listener: tells each step's first note to the process's handler.
  void tell_once(const std::string& title, const std::string& note);

  /// Checks the given types against the declared ones, which stand in for those that are `unknown`.
  std::vector<Type> checked(std::span<const Type> given) const;
  /// Converts BGR for inputs that are declared as YUV, as some kinds of picture came from Skerry 0.1's readers.
  void convert_to_declared(std::span<Data> inputs) const;
  /// The types that a plan for such inputs is made for: as declared, or else as given but with image sizes open.
  std::vector<Type> plan_types(std::span<const Type> given) const;

  /// Compiles, unless it has for this format. A format that was refused gives the same error again, and after any
  /// other failure it is tried again.
  std::shared_ptr<const LoadedPlan> plan_for(std::span<const Type> inputs);
  std::shared_ptr<const LoadedPlan> plan_for(std::span<const Data> inputs);
  /// The plan that was used last, or null.
  std::shared_ptr<const LoadedPlan> recent_plan() const;

 private:
  struct Format;
  struct SharedPool {
    Model model;
    NetworkUse use;
    std::weak_ptr<RequestPool> pool;
  };

  std::shared_ptr<const LoadedPlan> ready(Format& format);
  void try_to_load(Format& format);
  std::shared_ptr<const LoadedPlan> load(std::span<const Type> types);

  std::vector<InputSpec> inputs_;
  std::shared_ptr<const Signature> signature_;
  StepPlaces places_;
  PlanSource source_;

  mutable std::mutex mutex_;
  /// The latest used first.
  std::list<std::shared_ptr<Format>> formats_;
  PipelineStats stats_;
  /// The steps whose note has been told.
  std::set<std::string> noted_;

  /// One format compiles at a time, so that two of them share their models.
  std::mutex compiling_;
  std::vector<SharedPool> pools_;

  /// Last, so that its threads end before anything that they use.
  Workers workers_;
};

/// What a model's island has its network compiled for.
NetworkUse use_of(const PlannedIsland& island, int threads);

/// Runs one frame, on the caller's thread unless there are models to pool. See `Pipeline::run`. It returns the
/// outputs' names and types.
std::shared_ptr<const Signature> call(Runtime& runtime, std::span<const Data> inputs, std::span<Data> outputs);

Stream start_stream(std::shared_ptr<Runtime> runtime, std::vector<Feed> feeds, const StreamOptions& options);

}
