// Reads a bundle, and serves its stored plans in place of the compiler.
#include <algorithm>
#include <filesystem>

#include "api/island_code.hpp"
#include "api/pipeline_impl.hpp"
#include "api/prune.hpp"
#include "api/stored_graph.hpp"
#include "compiler/compile.hpp"
#include "core/backends.hpp"
#include "core/copies.hpp"
#include "core/device_backend.hpp"
#include "core/node.hpp"
#include "core/notes.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/paths.hpp"
#include "platform/processor.hpp"
#include "skerry/bundle.hpp"

namespace skerry {
namespace {

using store::Json;

/// A plan with its code, for inputs of one format.
struct StoredPlan {
  std::vector<Type> inputs;
  /// The graph's value for each of the plan's outputs.
  std::vector<const Node*> outputs;
  Plan plan;
};

/// Gives the island the best code that this processor runs.
void choose_code(PlannedIsland& island, const store::Archive& archive, const Json& blobs) {
  if (blobs.empty()) return;
  const auto best = std::ranges::find_if(
      machines(), [&](const Machine& machine) { return machine.runs_here && blobs.contains(machine.name); });
  if (best == machines().end()) store::malformed("an island has no code for this processor");
  island.code = bytes_of(archive.blob(blobs.at(best->name)).read());
  island.notes.push_back(fmt::format("runs the bundle's code for {}", best->name));
}

void expect_backend(const std::string& name) {
  try {
    find_backend(name);
  } catch (const UsageError&) {
    refuse("it uses the backend '{}', which is not defined here; load the plugin that it was built with", name);
  }
}

StoredPlan decode_plan(const store::Decoder& decoder, const Json& json, const Graph& graph) {
  StoredPlan stored{store::decode_types(json.at("inputs")),
                    store::decode_each(json.at("outputs"),
                                       [&](const Json& place) {
                                         return &graph.outputs[store::index_below(place, graph.outputs.size())].node();
                                       }),
                    decoder.plan(json.at("plan"))};
  if (stored.inputs.size() != graph.inputs.size() || stored.plan.inputs.size() != graph.inputs.size() ||
      stored.outputs.size() != stored.plan.outputs.size())
    store::malformed("a plan does not fit the graph");
  for (std::size_t index = 0; index < stored.plan.islands.size(); ++index) {
    PlannedIsland& island = stored.plan.islands[index];
    if (!island.model) expect_backend(island.backend);
    choose_code(island, decoder.archive, json.at("code").at(index));
  }
  return stored;
}

/// An input that the graph does not use is `unknown`.
bool takes(const StoredPlan& stored, std::span<const Type> inputs) {
  return std::ranges::equal(inputs, stored.inputs,
                            [](const Type& given, const Type& built) { return !built.known() || given == built; });
}

/// Whether a picture or a video comes so, unless the user asks to keep more.
bool is_usual_frame(const Type& type) {
  if (type.kind() != Kind::image || type.is_list()) return false;
  const PixelFormat& format = type.format();
  if (format.planar()) return io::ffmpeg_format(format) != AV_PIX_FMT_NONE;
  return format == PixelFormat::of(Color::bgr) || format == PixelFormat::of(Color::gray);
}

/// What it costs to convert frames for a plan, if that is all that it needs. To lose the colours is the last resort.
std::optional<int> cost_of_converting(const StoredPlan& stored, std::span<const Type> inputs) {
  int cost = 0;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Type& built = stored.inputs[index];
    if (!built.known() || inputs[index] == built) continue;
    if (!is_usual_frame(built) || !is_usual_frame(inputs[index])) return std::nullopt;
    cost += built.format().color == Color::gray ? 100 : 1;
  }
  return cost;
}

/// The part of a stored plan that computes the graph's outputs, if it has them all.
std::optional<Plan> part_for(const StoredPlan& stored, const Graph& graph, std::span<const Type> inputs) {
  Plan plan = stored.plan;
  std::vector<int> slots;
  for (const Value& output : graph.outputs) {
    const auto found = std::ranges::find(stored.outputs, &output.node());
    const auto input = static_cast<std::size_t>(
        std::ranges::find(graph.inputs, &output.node(), [](const Value& value) { return &value.node(); }) -
        graph.inputs.begin());
    if (found != stored.outputs.end()) {
      slots.push_back(plan.outputs[found - stored.outputs.begin()]);
    } else if (input == graph.inputs.size()) {
      return std::nullopt;
    } else {
      if (plan.inputs[input] < 0) {
        plan.inputs[input] = static_cast<int>(plan.slots.size());
        plan.slots.push_back({output.name(), inputs[input]});
      }
      slots.push_back(plan.inputs[input]);
    }
  }
  plan = pruned(std::move(plan), slots);
  plan.output_names = output_names(graph);
  return plan;
}

std::string describe(std::span<const Type> format) {
  std::string text;
  for (const Type& type : format)
    if (type.known()) text += (text.empty() ? "" : " with ") + to_string(type);
  return "'" + text + "'";
}

class Bundle {
 public:
  Bundle(std::string path, Graph graph, std::vector<StoredPlan> plans, bool converts)
      : path_(std::move(path)), graph_(std::move(graph)), plans_(std::move(plans)), converts_(converts) {}

  Plan plan(const Graph& graph, std::span<const Type> given, const CompileOptions& options) const {
    const std::span<const Type> inputs = converts_ ? nearest_format(given) : given;
    std::optional<Plan> best;
    for (const StoredPlan& stored : plans_) {
      std::optional<Plan> part = takes(stored, inputs) ? part_for(stored, graph, given) : std::nullopt;
      if (part && (!best || count_ops(*part) < count_ops(*best))) best = std::move(part);
    }
    if (!best) refuse_format(given);
    fit_to_threads(*best, options.threads);
    move_to_target(*best, Target::parse(options.target));
    insert_copies(*best, options.device_outputs);
    return std::move(*best);
  }

 private:
  std::span<const Type> nearest_format(std::span<const Type> given) const {
    std::span<const Type> nearest = given;
    std::optional<int> least;
    for (const StoredPlan& stored : plans_) {
      const std::optional<int> cost = cost_of_converting(stored, given);
      if (!cost || (least && *least <= *cost)) continue;
      least = cost;
      nearest = stored.inputs;
    }
    if (least > 0)
      tell_note_handler(
          fmt::format("the bundle '{}' is from an earlier Skerry, and {} is converted to its {}; to spare that, build "
                      "it again with this input too",
                      path_, describe(given), describe(nearest)));
    return nearest;
  }

  [[noreturn]] void refuse_format(std::span<const Type> inputs) const {
    std::vector<std::string> formats;
    for (const StoredPlan& stored : plans_)
      if (std::ranges::count(formats, describe(stored.inputs)) == 0) formats.push_back(describe(stored.inputs));
    refuse("the bundle '{}' was built for the format{} {}, and was given {}; build it again with this input too", path_,
           formats.size() == 1 ? "" : "s", listed(formats), describe(inputs));
  }

  std::string path_;
  /// Keeps the nodes that the plans point to.
  Graph graph_;
  std::vector<StoredPlan> plans_;
  /// The files that it was built for may come in another format now, and it must go on running on them.
  bool converts_;
};

Pipeline read_bundle(store::Decoder& decoder, const std::string& path, const LoadOptions& load_options) {
  const Json& content = decoder.archive.content();
  if (content.at("plan_version") > plan_version)
    refuse("it was built by a newer Skerry, version {}; use that one, or build it again with this",
           content.at("skerry").get<std::string>());
  if (const std::string arch = content.at("arch"); arch != own_arch())
    refuse("it was built for {} machines, and this one is {}; build it with --arch {}", arch, own_arch(), own_arch());
  const std::string built_for = content.at("target");
  const std::string target = load_options.target.empty() ? built_for : load_options.target;
  if (Target::parse(target).api != Target::parse(built_for).api)
    refuse("it was built for the target {}; build it again with --target {}", built_for, target);
  decoder.archive.check_blobs();

  Graph graph = decode_with_models(decoder);
  CompileOptions options{.backends = content.at("backends"),
                         .threads = load_options.threads,
                         .target = target,
                         .device_outputs = load_options.device_outputs};
  if (content.at("plan_version") < oldest_plan_version) return compile(std::move(graph), std::move(options));

  const bool converts = content.value("readers_version", 1) < readers_version;
  const auto bundle = std::make_shared<const Bundle>(
      path, graph,
      store::decode_each(content.at("plans"), [&](const Json& json) { return decode_plan(decoder, json, graph); }),
      converts);
  Planner planner{[bundle](const Graph& part, std::span<const Type> inputs, const CompileOptions& settled) {
                    return bundle->plan(part, inputs, settled);
                  },
                  [](Plan&) {}, graph.outputs, converts};
  return Pipeline(std::make_shared<Pipeline::Impl>(std::move(graph), std::move(options), std::move(planner)));
}

}  // namespace

Pipeline load(const std::string& path, const LoadOptions& options) {
  try {
    store::Decoder decoder{store::Archive(store::Storage::open(path), "bundle")};
    return store::reading([&] { return read_bundle(decoder, path, options); });
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot load the bundle '{}'", path));
  }
}

bool is_bundle(const std::string& path) {
  // Even opening a pipe is felt by its writer.
  if (!io::is_file(path)) return false;
  try {
    return store::Archive::starts_like(*store::Storage::open(path));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace skerry
