#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "skerry/graph.hpp"
#include "skerry/stream.hpp"

namespace SKERRY_API skerry {

struct CompileOptions {
  /// The image backends allowed, best first. None means all: users' own, then `halide`, then `opencv`.
  std::vector<std::string> backends;
  /// The thread budget. 0 means one for each core that the process may use.
  int threads = 0;
  /// Called with each pass's name and the graph after it, as text.
  std::function<void(std::string_view pass, const std::string& graph)> after_pass;
  /// Where fused kernels run: "cpu", "opencl" or "cuda". A number picks a device, as in "cuda:1".
  std::string target = "cpu";
  /// Leaves on the device the outputs that are computed there. Else all come to the processor's memory.
  bool device_outputs = false;
};

enum class ExplainFormat : std::uint8_t { text, json, dot };

struct PipelineStats {
  /// How often it has compiled for new input formats, and the time that this took, the loading of models included.
  int compiles = 0;
  double compile_seconds = 0;
};

/// A compiled graph. It specialises for each input format that it meets, but never for a size. Copies share the
/// compiled code and the models, and any number of threads may use it at once.
class Pipeline {
 public:
  /// Internal, as are the constructor from it and `impl`.
  class Impl;
  explicit Pipeline(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  /// Runs once, on the caller's memory. An input that nothing uses may be empty.
  Result operator()(std::span<const Data> inputs) const;
  Result operator()(std::initializer_list<Data> inputs) const {
    return (*this)(std::span(inputs.begin(), inputs.size()));
  }
  /// The same, into `outputs`: an image or a tensor there is filled, and must have the right type. All else is
  /// replaced.
  void run(std::span<const Data> inputs, std::span<Data> outputs) const;

  Stream stream(std::shared_ptr<Source> source, const StreamOptions& options = {}) const;
  Stream stream(std::vector<Feed> feeds, const StreamOptions& options = {}) const;

  /// The outputs' types for inputs of these types, with their sizes. Nothing is compiled or run.
  std::vector<Type> output_types(std::span<const Type> inputs) const;
  /// The plan for inputs of these types. No machine code is generated.
  std::string explain(std::span<const Type> inputs, ExplainFormat format = ExplainFormat::text) const;
  /// Compiles now what the first call with inputs of these types would compile.
  void prepare(std::span<const Type> inputs) const;

  /// A pipeline that computes only these of its graph's outputs or inputs. It loads its plans afresh.
  Pipeline with_outputs(std::vector<Value> outputs) const;

  const Graph& graph() const;
  int threads() const;
  /// The `threads` for `open` and `save` that keep this many files, all at work at once, within the thread budget.
  int codec_threads(std::size_t files = 1) const;
  PipelineStats stats() const;
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<Impl> impl_;
};

/// Checks the graph and the options. Machine code is made by `prepare`, or else by the first frame of each format.
Pipeline compile(Graph graph, CompileOptions options = {});

/// Loads a shared library and calls its `extern "C" SKERRY_API void skerry_plugin()`, which defines ops, kernels or
/// backends.
void load_plugin(const std::string& path);

}  // namespace skerry
