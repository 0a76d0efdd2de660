#include "quantize/trials.hpp"

#include <algorithm>
#include <set>

#include "compare/pairing.hpp"
#include "core/engines.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"
#include "quantize/calibration.hpp"
#include "skerry/ops/inference.hpp"

namespace skerry::quantizing {
namespace {

constexpr std::size_t timed_rounds = 15;
constexpr double seconds_of_a_turn = 0.02;

Pipeline alone(const Model& model, const std::vector<Tensor>& tensors) {
  std::vector<Value> inputs;
  inputs.reserve(tensors.size());
  for (const Tensor& tensor : tensors) inputs.push_back(input(fmt::format("input{}", inputs.size()), tensor.type()));
  return compile({inputs, {infer(model, inputs)}}, {.threads = 1});
}

bool uses(const Node& node, const std::string& name) {
  return std::ranges::any_of(node.operation.params, [&](const Params::Entry& param) {
    const Model* model = std::get_if<Model>(&param.second.variant());
    return model != nullptr && (*model)->options.name == name;
  });
}

}

double model_speedup(const Model& first, const Model& other, const std::vector<Tensor>& inputs,
                     const CompareOptions& options) {
  const auto now = runs_on_cpu(first->options) ? comparing::processor_seconds : comparing::wall_seconds;
  const std::vector<Data> data(inputs.begin(), inputs.end());
  const auto seconds_per_call = [&](const Pipeline& pipeline) {
    // The other model has pushed this one's weights out of the caches.
    pipeline(data).outputs();
    const double start = now();
    for (int calls = 1;; ++calls) {
      pipeline(data).outputs();
      if (const double seconds = now() - start; seconds >= seconds_of_a_turn) return seconds / calls;
    }
  };
  const comparing::Both<Pipeline> pipelines{alone(first, inputs), alone(other, inputs)};
  std::vector<double> ratios;
  while (ratios.size() < timed_rounds) {
    if (options.progress) options.progress({});
    const double seconds = seconds_per_call(pipelines[0]);
    ratios.push_back(seconds / seconds_per_call(pipelines[1]));
  }
  std::ranges::sort(ratios);
  return ratios[timed_rounds / 2];
}

Evidence evidence_of(const Graph& graph, const std::string& model, const std::vector<Type>& input_types) {
  const auto depends = [&](const Value& value) {
    return std::ranges::any_of(in_order({&value, 1}), [&](const Value& step) { return uses(step.node(), model); });
  };
  const auto kind_of = [&](const Value& value) {
    return compile({graph.inputs, {value}}).output_types(input_types)[0].kind();
  };
  Graph evidence{graph.inputs, {}};
  std::set<const Node*> taken;
  bool only_pictures = true;
  const auto take = [&](const Value& value) {
    if (!taken.insert(&value.node()).second) return;
    only_pictures = only_pictures && kind_of(value) == Kind::image;
    evidence.outputs.push_back(value.name().empty() ? value.named(fmt::format("{} #{}", model, taken.size())) : value);
  };
  const auto take_if_regions = [&](const Value& value) {
    if (const Kind kind = kind_of(value); kind == Kind::region || kind == Kind::classes) take(value);
  };

  const std::vector<Value> steps = in_order(graph.outputs);
  for (const Value& step : steps)
    if (uses(step.node(), model)) take_if_regions(step);
  const std::size_t own = evidence.outputs.size();
  for (const Value& output : graph.outputs)
    if (depends(output)) take(output);
  if (!only_pictures) return {evidence, own};
  for (const Value& step : steps) {
    if (!depends(step) || kind_of(step) != Kind::image) continue;
    for (const Value& given : step.node().inputs)
      if (depends(given)) take_if_regions(given);
  }
  return {evidence, own};
}

comparing::Scores held_out_agreement(const Pipeline& first, const Pipeline& other, const std::vector<FeedSpec>& feeds,
                                     const CompareOptions& options) {
  comparing::Scores scores(output_names(first.graph()), options.score, is_held_out);
  for (const FeedSpec& feed : feeds) comparing::run_both({first, other}, {feed, feed}, options, scores);
  if (!scores.new_error()) scores.check_both_ran();
  return scores;
}

}
