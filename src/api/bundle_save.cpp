#include <algorithm>
#include <numeric>
#include <ranges>

#include "api/island_code.hpp"
#include "api/pipeline_impl.hpp"
#include "api/prune.hpp"
#include "api/stored_graph.hpp"
#include "compiler/compile.hpp"
#include "core/backends.hpp"
#include "io/sinks/output_file.hpp"
#include "platform/processor.hpp"
#include "skerry/bundle.hpp"

namespace skerry {
namespace {

using store::Json;
/// Places among a graph's outputs.
using Outputs = std::vector<int>;

std::string checked_arch(const std::string& arch) {
  if (arch.empty()) return std::string(own_arch());
  if (std::ranges::count(machines(), arch, &Machine::arch) == 0)
    refuse("there is no machine type '{}'; the choices are x86-64 and arm64", arch);
  return arch;
}

/// What callers commonly want short of everything: no image, or one.
std::vector<Outputs> usual_choices(const Plan& whole) {
  Outputs images;
  Outputs others;
  for (int output = 0; output < std::ssize(whole.outputs); ++output)
    (whole.slots[whole.outputs[output]].type.kind() == Kind::image ? images : others).push_back(output);
  std::vector<Outputs> choices;
  if (!images.empty() && !others.empty()) choices.push_back(others);
  if (images.size() > 1)
    for (const int image : images) choices.emplace_back(others).push_back(image);
  return choices;
}

class BundleWriter {
 public:
  BundleWriter(const Pipeline::Impl& pipeline, std::string arch) : pipeline_(pipeline), arch_(std::move(arch)) {}

  /// Leaving out an output drops the islands that only it needs. Where it shares an island with another output, that
  /// would still compute it, so such a choice gets a plan of its own.
  void add_format(const std::vector<Type>& types) {
    const Graph& graph = pipeline_.graph;
    const Plan whole = lay_out(graph, types, pipeline_.options);
    Outputs all(graph.outputs.size());
    std::iota(all.begin(), all.end(), 0);
    add_plan(whole, types, all);
    for (const Outputs& choice : usual_choices(whole)) {
      Graph part{.inputs = graph.inputs};
      std::vector<int> slots;
      for (const int output : choice) {
        part.outputs.push_back(graph.outputs[output]);
        slots.push_back(whole.outputs[output]);
      }
      const Plan own = lay_out(part, types, pipeline_.options);
      if (count_ops(own) < count_ops(pruned(whole, slots))) add_plan(own, types, choice);
    }
  }

  void write(io::OutputFile& file) {
    Json content = encode_with_models(encoder_, pipeline_.graph, [&](const Model& model) {
      return arch_ == own_arch() ? CachedNetwork::of(model).entries(uses_[model]) : CacheEntries();
    });
    content.update({{"skerry", SKERRY_VERSION},
                    {"arch", arch_},
                    {"target", pipeline_.options.target},
                    {"backends", pipeline_.options.backends},
                    {"plan_version", plan_version},
                    {"readers_version", readers_version},
                    {"plans", std::move(plans_)}});
    encoder_.archive.write("bundle", std::move(content), [&](std::string_view piece) { file.write(piece); });
    file.commit();
  }

 private:
  void add_plan(Plan plan, std::span<const Type> types, const Outputs& outputs) {
    plans_.push_back(
        {{"inputs", store::encode(types)},
         {"outputs", outputs},
         {"plan", encoder_.encode(plan)},
         {"code", store::encode_each(plan.islands, [&](const PlannedIsland& island) { return code(island); })}});
    fit_to_threads(plan, pipeline_.options.threads);
    for (const PlannedIsland& island : plan.islands)
      if (island.model) uses_[island.model].push_back(use_of(island, plan.threads));
  }

  /// A blob for each machine.
  Json code(const PlannedIsland& island) {
    Json blobs = Json::object();
    if (island.model) return blobs;
    if (!dynamic_cast<const CodeGenerator*>(&find_backend(island.backend))) {
      const Bytes bytes = code_of(island);
      if (bytes.empty()) return blobs;
      if (arch_ != own_arch())
        refuse_step(island.origins[0], island.title(),
                    "the backend '{}' compiles for this machine only; build the bundle on {}", island.backend, arch_);
      return {{arch_, add(bytes)}};
    }
    // Formats and choices of outputs often have islands in common.
    const std::string digest = digest_of(island.body);
    Json& known = digest.empty() ? blobs : compiled_[island.backend + digest];
    for (const Machine& machine : machines() | std::views::reverse) {
      if (machine.arch != arch_) continue;
      if (!known.contains(machine.name)) known[machine.name] = add(code_of(island, &machine));
      // The host's part only starts the device's kernels, and the baseline does that as well as any.
      if (island.target.is_device()) break;
    }
    return known;
  }

  std::size_t add(const Bytes& bytes) { return encoder_.archive.add(store::Blob(bytes)); }

  const Pipeline::Impl& pipeline_;
  std::string arch_;
  store::Encoder encoder_;
  Json plans_ = Json::array();
  std::map<std::string, Json> compiled_;
  std::map<Model, std::vector<NetworkUse>> uses_;
};

}  // namespace

void save_bundle(const Pipeline& pipeline, std::span<const std::vector<Type>> formats, const std::string& path,
                 const BundleOptions& options) {
  try {
    if (formats.empty()) refuse("it needs a format to be compiled for; give the types of the inputs");
    BundleWriter writer(pipeline.impl(), checked_arch(options.arch));
    io::OutputFile file(path);
    std::vector<std::vector<Type>> added;
    for (const std::vector<Type>& format : formats) {
      std::vector<Type> types = pipeline.impl().runtime.plan_types(format);
      if (std::ranges::count(added, types) == 0) writer.add_format(added.emplace_back(std::move(types)));
    }
    writer.write(file);
  } catch (const Error&) {
    const std::exception_ptr error = pipeline.impl().runtime.located(std::current_exception());
    std::rethrow_exception(within(fmt::format("bundle '{}'", path), error));
  }
}

}  // namespace skerry
