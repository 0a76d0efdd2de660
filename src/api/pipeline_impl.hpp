#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/runtime.hpp"

namespace skerry {

/// Where a pipeline's plans come from: the compiler, or a bundle.
struct Planner {
  std::function<Plan(const Graph&, std::span<const Type> inputs, const CompileOptions&)> plan;
  std::function<void(Plan&)> generate;
  /// What the plans may compute besides the graph's outputs, since a stored island cannot be split.
  std::vector<Value> also_computed;
  /// See `PlanSource`.
  bool gives_other_formats = false;
};

class Pipeline::Impl {
 public:
  [[gnu::visibility("hidden")]] Impl(Graph source, CompileOptions given, Planner plans);

  Graph graph;
  CompileOptions options;
  Planner planner;
  mutable Runtime runtime;
};

/// It keeps the pipeline alive.
std::shared_ptr<Runtime> runtime_of(const Pipeline& pipeline);

/// Checks that the graph lists each input that it needs, once.
std::vector<InputSpec> input_specs(const Graph& graph);

}  // namespace skerry
