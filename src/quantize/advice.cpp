#include "skerry/advice.hpp"

#include <algorithm>
#include <filesystem>

#include "api/pipeline_impl.hpp"
#include "core/demand.hpp"
#include "core/node.hpp"
#include "io/paths.hpp"
#include "io/sources/sources.hpp"
#include "models/cache.hpp"
#include "quantize/pipeline_copy.hpp"

namespace skerry {
namespace {

constexpr double enough_seconds = 0.5;
constexpr std::int64_t enough_frames = 30;
/// A shortcut for a smaller part of the time cannot even make the job half as fast again.
constexpr double dominant_share = 0.4;

/// A step with a model.
struct ModelStep {
  const Node* node = nullptr;
  Model model;
  /// Of its islands.
  double seconds = 0;
  std::int64_t runs = 0;
};

/// An island has its step's tag or else its model's name, with a number after it if that is taken.
bool is_island_of(const StageStats& island, const ModelStep& step) {
  if (island.backend != step.model->engine) return false;
  if (!step.node->marks.tag.empty()) return island.name == step.node->marks.tag;
  const std::string& name = step.model->options.name;
  return island.name == name || (island.name.starts_with(name + "_") &&
                                 island.name.find_first_not_of("0123456789", name.size() + 1) == std::string::npos);
}

std::vector<ModelStep> model_steps(const Graph& graph, const JobStats& stats) {
  std::vector<ModelStep> steps;
  for (const Value& value : in_order(graph.outputs))
    for (const auto& [key, param] : value.node().operation.params)
      if (const Model* model = std::get_if<Model>(&param.variant())) steps.push_back({&value.node(), *model});
  for (ModelStep& step : steps) {
    for (const StageStats& island : stats.islands) {
      if (!is_island_of(island, step)) continue;
      step.seconds += island.seconds;
      step.runs += island.runs;
    }
  }
  return steps;
}

/// Whether all that the feeds read, besides single pictures such as masks, passes the test.
bool reads_only(const std::vector<FeedSpec>& feeds, const std::function<bool(const SourceSpec&)>& test) {
  return std::ranges::all_of(feeds, [&](const FeedSpec& feed) { return std::ranges::any_of(feed.sources, test); });
}

bool is_whole_video(const SourceSpec& source) {
  const std::string& url = source.url;
  if (source.options.rate > 0 || source.options.keyframes) return false;
  return !url.empty() && !io::is_picture_set(url) && !io::has_picture_extension(url) && io::extension_of(url) != ".npy";
}

/// The parameter `every` of a detector, which can choose its own frames. Null for any other step.
const Param* every_of(const Node& node) {
  const auto& params = node.operation.op->params;
  const auto every = std::ranges::find(params, "every", &Param::name);
  return every != params.end() && std::ranges::count(every->choices, "auto") > 0 ? &*every : nullptr;
}

/// Whether it is a detector that runs on every frame.
bool could_be_paced(const ModelStep& step, const JobStats& stats) {
  const Param* every = every_of(*step.node);
  return every != nullptr && step.node->operation.params["every"] == every->fallback && step.runs >= stats.frames;
}

/// Such a picture may hide faces or number plates, and any shortcut may lose one. No op says whether it hides.
bool saves_picture_of_detections(const Graph& graph, const JobOptions& options) {
  const std::vector<std::string> names = output_names(graph);
  std::vector<SaveSpec> saves = options.saves;
  for (const ClipSpec& clip : options.clips) saves.push_back({clip.picture, clip.path});
  return std::ranges::any_of(saves, [&](const SaveSpec& save) {
    const auto name = std::ranges::find(names, save.output);
    const std::string extension = io::extension_of(save.path);
    if (name == names.end() || extension == ".npy" || extension == ".csv") return false;
    return std::ranges::any_of(in_order({&graph.outputs[name - names.begin()], 1}),
                               [](const Value& step) { return every_of(step.node()) != nullptr; });
  });
}

/// A bundle's models have no file, and cannot be changed.
bool is_in_floats(const ModelStep& step) {
  return step.model->engine == "openvino" && !step.model->path.empty() &&
         CachedNetwork::of(step.model).can_be_quantized();
}

bool could_be_quantized(const ModelStep& step) {
  // In a file from `skerry quantize`, int8 has been tried.
  const std::shared_ptr<const FilePlace>& place = step.node->marks.place;
  return !(place && quantizing::PipelineCopy::has_written(place->file)) && is_in_floats(step);
}

bool has_faster_precision(const ModelStep& step) {
  return step.model->options.precision == "f32" && !step.model->info.faster_precision.empty() && is_in_floats(step);
}

std::string for_model(const std::vector<ModelStep>& steps, const std::vector<FeedSpec>& feeds, const JobStats& stats,
                      double total) {
  const auto share_of = [&](const std::function<bool(const ModelStep&)>& applies) {
    std::map<Model, double> seconds;
    for (const ModelStep& step : steps)
      if (applies(step)) seconds[step.model] = step.seconds;
    double sum = 0;
    for (const auto& [model, own] : seconds) sum += own;
    return sum / total;
  };
  if (share_of([](const ModelStep&) { return true; }) < dominant_share) return "";
  for (const ModelStep& step : steps)
    if (step.seconds >= dominant_share * total && could_be_paced(step, stats) && reads_only(feeds, is_whole_video))
      return fmt::format("`every: auto` would run the detector '{}' on fewer frames", step.model->options.name);
  if (share_of(could_be_quantized) >= dominant_share) return "`skerry quantize` would try its models in int8";
  if (share_of(has_faster_precision) < dominant_share) return "";
  return fmt::format("--precision auto would be faster here, in {}",
                     std::ranges::find_if(steps, has_faster_precision)->model->info.faster_precision);
}

/// Whether a feed's first picture is a JPEG that the job could do with at a smaller size.
bool could_shrink(const Pipeline& pipeline, const FeedSpec& feed, const JobOptions& options) {
  std::vector<Type> types;
  std::optional<std::size_t> input;
  for (const SourceSpec& source : feed.sources) {
    types.push_back(source.constant.empty() ? Type() : source.constant.type());
    if (source.url.empty()) continue;
    const bool pictures =
        io::is_picture_set(source.url) || (io::has_picture_extension(source.url) && io::is_file(source.url));
    if (input || source.options.shrink_jpegs || !pictures) return false;
    const std::optional<Frame> first = open(source.url, {.threads = 1, .shrink_jpegs = true})->read();
    if (!first || !first->shrinkable) return false;
    input = types.size() - 1;
    types.back() = first->data.type();
  }
  if (!input) return false;
  // A job computes only the pictures that it saves.
  Graph graph = pipeline.graph();
  const std::vector<Type> outputs = pipeline.output_types(types);
  const std::vector<std::string> names = output_names(graph);
  for (std::size_t i = outputs.size(); i-- > 0;)
    if (outputs[i].kind() == Kind::image && std::ranges::count(options.saves, names[i], &SaveSpec::output) == 0)
      graph.outputs.erase(graph.outputs.begin() + static_cast<std::ptrdiff_t>(i));
  if (graph.outputs.empty()) return false;
  const Pipeline pruned = pipeline.with_outputs(graph.outputs);
  const Pipeline::Impl& impl = pruned.impl();
  const Plan plan = impl.planner.plan(impl.graph, impl.runtime.plan_types(types), impl.options);
  return demand_of(plan, *input).shrink_factor(types[*input].size()) > 1;
}

std::string for_reading(const Pipeline& pipeline, const std::vector<FeedSpec>& feeds, const JobOptions& options) {
  if (reads_only(feeds, is_whole_video)) return "--rate or --keyframes would decode fewer frames";
  return could_shrink(pipeline, feeds.front(), options) ? "--shrink-jpegs would decode fewer pixels" : "";
}

std::string choose(const Pipeline& pipeline, const std::vector<FeedSpec>& feeds, const JobOptions& options,
                   const JobStats& stats) {
  if (feeds.empty() || stats.processor_seconds < enough_seconds || stats.frames < enough_frames) return "";
  const bool live = std::ranges::any_of(stats.feeds, &FeedStats::live);
  if ((live && stats.dropped == 0) || saves_picture_of_detections(pipeline.graph(), options)) return "";
  double islands = 0;
  for (const StageStats& island : stats.islands) islands += island.seconds;
  // Codecs have threads of their own, whose time only the process's total shows. A camera's reader mostly waits.
  const double waits = stats.reading.seconds + stats.writing.seconds;
  const double total = std::max(stats.processor_seconds, islands + (live ? 0 : waits));
  const double reading = live || waits == 0 ? 0 : (total - islands) * stats.reading.seconds / waits;

  std::string to_read_less = reading >= dominant_share * total ? for_reading(pipeline, feeds, options) : "";
  if (!to_read_less.empty() && reading > islands) return to_read_less;
  const std::string to_infer_less = for_model(model_steps(pipeline.graph(), stats), feeds, stats, total);
  return to_infer_less.empty() ? to_read_less : to_infer_less;
}

}

std::string best_shortcut(const Pipeline& pipeline, const std::vector<FeedSpec>& feeds, const JobOptions& options,
                          const JobStats& stats) {
  try {
    return choose(pipeline, feeds, options, stats);
  } catch (const std::exception&) {
    // A file may have gone since the job read it, and the job has done well all the same.
    return "";
  }
}

}
