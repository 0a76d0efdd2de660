#include "job/pruned_pipeline.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry::job {
namespace {

/// The types of other pictures: of any size, and in `format` if one is given. An input's declared type comes first.
std::vector<Type> loosened(std::vector<Type> types, const Graph& graph, std::optional<PixelFormat> format = {}) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (types[i].kind() != Kind::image || types[i].is_list()) continue;
    const Type& declared = graph.inputs[i].type();
    const bool use_declared = declared.known() && (format || declared.admits(types[i]));
    types[i] = use_declared ? declared : Type::image(format.value_or(types[i].format()));
  }
  return types;
}

}

PrunedPipeline::PrunedPipeline(Pipeline whole, const JobOptions& options, Reporter& reporter)
    : whole_(std::move(whole)), reporter_(reporter) {
  for (const SaveSpec& save : options.saves) saved_.push_back(save.output);
  for (const ClipSpec& clip : options.clips) saved_.insert(saved_.end(), {clip.events, clip.picture});
}

Pipeline PrunedPipeline::whole() const {
  const std::scoped_lock lock(mutex_);
  return whole_;
}

void PrunedPipeline::replace(Pipeline whole) {
  const std::scoped_lock lock(mutex_);
  std::swap(whole_, whole);
}

std::optional<Pipeline> PrunedPipeline::settled() const {
  const std::scoped_lock lock(mutex_);
  return settled_ ? pruned_ : std::nullopt;
}

Pipeline PrunedPipeline::pruned_for(const std::vector<Type>& types) {
  const std::vector<Type> output_types = whole_.output_types(types);
  const std::scoped_lock lock(mutex_);
  if (pruned_) return *pruned_;
  const Graph& graph = whole_.graph();
  const std::vector<std::string> names = output_names(graph);
  std::vector<Value> wanted;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool saved = std::ranges::count(saved_, names[i]) > 0;
    const bool repeated = !seen.insert(names[i]).second;
    if (!repeated && (saved || output_types[i].kind() != Kind::image)) wanted.push_back(graph.outputs[i]);
  }
  gives_nothing_ = wanted.empty();
  // A graph needs an output. The pictures that come in cost nothing, and stay out of the results.
  for (std::size_t i = 0; gives_nothing_ && i < types.size(); ++i)
    if (types[i].kind() == Kind::image) wanted.push_back(graph.inputs[i]);
  // An output without a name is named by its place, which must not change.
  const bool named = std::ranges::none_of(graph.outputs, [](const Value& output) { return output.name().empty(); });
  const bool prune = !wanted.empty() && (gives_nothing_ || (named && wanted.size() < names.size()));
  pruned_ = prune ? whole_.with_outputs(std::move(wanted)) : whole_;
  return *pruned_;
}

Pipeline PrunedPipeline::settle(Pipeline pruned) {
  std::unique_lock lock(mutex_);
  const bool advise = !std::exchange(settled_, true) && gives_nothing_;
  lock.unlock();
  if (advise)
    reporter_.note(fmt::format("all outputs are images, and none is saved; add --save {}=FILE, or set `saves`",
                               output_names(whole_.graph()).back()));
  return pruned;
}

Pipeline PrunedPipeline::prepare_for_all(const std::vector<Type>& types) {
  const Pipeline pruned = pruned_for(types);
  pruned.prepare(types);
  return settle(pruned);
}

Pipeline PrunedPipeline::prepare_for_format(const std::vector<Type>& types) {
  return prepare_for_all(loosened(types, whole_.graph()));
}

Pipeline PrunedPipeline::prepare_for_pictures(const std::vector<Type>& first) {
  try {
    return prepare_for_format(first);
  } catch (const UsageError&) {
    for (const Color color : {Color::bgr, Color::gray, Color::i420}) {
      try {
        const std::vector<Type> types = loosened(first, whole_.graph(), PixelFormat::of(color));
        const Pipeline pruned = pruned_for(types);
        // It plans, and makes no machine code.
        pruned.explain(types);
        return settle(pruned);
      } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): the first picture's error is the one to give.
      }
    }
    throw;
  }
}

}
