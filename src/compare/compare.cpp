#include "skerry/compare.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "compare/pairing.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry {
namespace comparing {
namespace {

/// Below these, opening the input and the first runs of a model weigh too much.
constexpr double enough_seconds = 0.1;
constexpr double enough_seconds_together = 0.5;
constexpr std::int64_t enough_frames = 10;

bool has(const std::vector<std::string>& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

Pipeline without(const Pipeline& pipeline, const std::vector<std::string>& omit) {
  const Graph& graph = pipeline.graph();
  const std::vector<std::string> names = output_names(graph);
  std::vector<Value> kept;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (has(omit, names[i])) continue;
    if (graph.outputs[i].name().empty() && kept.size() != i)
      refuse("'{}' is named by its place, so no output before it can be left out; give it a name", names[i]);
    kept.push_back(graph.outputs[i]);
  }
  if (kept.empty()) refuse("every output of a pipeline is left out; keep one to compare");
  return kept.size() == names.size() ? pipeline : pipeline.with_outputs(std::move(kept));
}

void check_same_stretch(const FeedSpec& first, const FeedSpec& other) {
  for (const SourceSpec& ours : first.sources) {
    const auto theirs = std::ranges::find(other.sources, ours.url, &SourceSpec::url);
    if (theirs == other.sources.end()) continue;
    const OpenOptions& a = ours.options;
    const OpenOptions& b = theirs->options;
    if (a.frames > 0 && a.frames == b.frames && (a.rate != b.rate || a.keyframes != b.keyframes))
      refuse("the sides choose different frames, so {} of each would cover different times; give `end`, not `frames`",
             a.frames);
  }
}

void check(const Both<Pipeline>& pipelines, const Both<const std::vector<FeedSpec>*>& feeds,
           const CompareOptions& options) {
  if (feeds[0]->empty()) refuse("there is nothing to compare on; give an input");
  if (feeds[0]->size() != feeds[1]->size())
    refuse("one pipeline has {} feeds and the other {}; give both the same inputs", feeds[0]->size(), feeds[1]->size());
  if (!(options.score >= 0 && std::isfinite(options.score)))
    refuse("the least score is {}; give a number from 0 up", options.score);
  for (const std::vector<FeedSpec>* own : feeds) std::ranges::for_each(*own, check_repeatable);
  for (std::size_t i = 0; i < feeds[0]->size(); ++i) check_same_stretch((*feeds[0])[i], (*feeds[1])[i]);
  std::vector<std::string> names = output_names(pipelines[0].graph());
  for (const std::string& name : output_names(pipelines[1].graph()))
    if (!has(names, name)) names.push_back(name);
  for (const std::string& name : options.omit)
    if (!has(names, name)) refuse("neither pipeline has an output '{}'; {}", name, suggestion(name, names));
}

/// The input is read several times, and so are its notes.
CompareOptions with_notes_once(CompareOptions options) {
  if (!options.note) return options;
  options.note = [note = options.note, told = std::make_shared<std::set<std::string>>(),
                  mutex = std::make_shared<std::mutex>()](const std::string& text) {
    const std::scoped_lock lock(*mutex);
    if (told->size() < 1000 && told->insert(text).second) note(text);
  };
  return options;
}

/// Compiles, and gets each worker's slow first run of a model over with.
void warm_up(const Pipeline& pipeline, const FeedSpec& feed, const CompareOptions& options) {
  TimedRun run(pipeline, feed, options);
  for (int frame = 0; frame < 2 * pipeline.threads() && run.next(); ++frame) {
  }
}

Comparison::Side time_alone(const Pipeline& pipeline, const FeedSpec& feed, const CompareOptions& options) {
  TimedRun run(pipeline, feed, options);
  run.finish();
  return run.cost();
}

void add(Comparison::Side& sum, const Comparison::Side& cost) {
  sum.frames += cost.frames;
  sum.processor_seconds += cost.processor_seconds;
  sum.wall_seconds += cost.wall_seconds;
}

std::string doubt_about_times(const Comparison::Side& first, const Comparison::Side& other) {
  const auto [least, most] = std::minmax(first.processor_seconds, other.processor_seconds);
  if (least < enough_seconds || least + most < enough_seconds_together)
    return fmt::format("a run of {:.3f} processor seconds is too short to time", least);
  if (std::max(first.frames, other.frames) < enough_frames)
    return fmt::format("fewer than {} frames are too few to time", enough_frames);
  return "";
}

}
}

Comparison compare_pipelines(const Pipeline& first, const std::vector<FeedSpec>& feeds, const Pipeline& other,
                             const std::vector<FeedSpec>& other_feeds, const CompareOptions& options) {
  using namespace comparing;
  check({first, other}, {&feeds, &other_feeds}, options);
  const CompareOptions quiet = with_notes_once(options);
  const Both<Pipeline> pipelines{without(first, options.omit), without(other, options.omit)};
  const Both<std::vector<std::string>> names{output_names(pipelines[0].graph()), output_names(pipelines[1].graph())};
  std::vector<std::string> shared;
  for (const std::string& name : names[0])
    if (has(names[1], name) && !has(shared, name)) shared.push_back(name);
  if (shared.empty())
    refuse("the pipelines share no output: one has {}, and the other {}; give those to compare the same name",
           listed(names[0]), listed(names[1]));

  warm_up(pipelines[0], feeds[0], quiet);
  warm_up(pipelines[1], other_feeds[0], quiet);
  Comparison comparison;
  Scores scores(shared, options.score);
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    const auto costs = run_both(pipelines, {feeds[i], other_feeds[i]}, quiet, scores);
    add(comparison.first, costs ? (*costs)[0] : time_alone(pipelines[0], feeds[i], quiet));
    add(comparison.other, costs ? (*costs)[1] : time_alone(pipelines[1], other_feeds[i], quiet));
  }
  scores.check_both_ran();
  comparison.doubt = doubt_about_times(comparison.first, comparison.other);
  comparison.outputs = scores.agreements();
  comparison.errors = scores.errors();
  for (const std::size_t side : {0, 1})
    for (const std::string& name : names[side])
      if (std::ranges::count(comparison.outputs, name, &OutputAgreement::name) == 0)
        comparison.outputs.push_back({.name = name, .measure = side == 0 ? "only in the first" : "only in the other"});
  return comparison;
}

}
