#include "tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "console.hpp"

namespace skerry::cli {
namespace {

using Json = nlohmann::ordered_json;

void add_counts(Json& object, const Counts& counts) {
  object["frames"] = counts.frames;
  object["dropped"] = counts.dropped;
  object["errors"] = counts.errors;
  for (const auto& [name, share] : {std::pair{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"max", 1.0}})
    object["latency_ms"][name] = 1000 * counts.latencies.percentile(share);
}

double fps(const Tally& tally) {
  return tally.seconds > 0 ? static_cast<double>(tally.total().frames) / tally.seconds : 0;
}

}

Counts Tally::total() const {
  Counts all;
  for (const auto& [name, counts] : sources) {
    all.frames += counts.frames;
    all.dropped += counts.dropped;
    all.errors += counts.errors;
    all.latencies.add(counts.latencies);
  }
  return all;
}

std::string Tally::json(const Pipeline& pipeline) const {
  Json stats;
  add_counts(stats, total());
  stats["seconds"] = seconds;
  stats["fps"] = fps(*this);
  stats["startup_seconds"] = startup_seconds;
  stats["compiles"] = pipeline.stats().compiles;
  stats["compile_seconds"] = pipeline.stats().compile_seconds;
  stats["threads"] = pipeline.threads();
  stats["stopped"] = stopped;
  for (const auto& [name, counts] : sources) add_counts(stats["sources"].emplace_back(Json{{"source", name}}), counts);
  stats["islands"] = Json::array();
  for (const Profile::Stage& stage : profile.stages(seconds, pipeline.threads())) {
    Json& entry = stage.backend.empty()
                      ? stats[stage.name]
                      : stats["islands"].emplace_back(Json{{"name", stage.name}, {"backend", stage.backend}});
    entry.update({{"runs", stage.runs}, {"seconds", stage.seconds}, {"busy", stage.busy}});
  }
  return stats.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string Tally::bottleneck(int threads, bool live) const {
  if (live && total().dropped == 0) return "it kept up with its sources";
  std::vector<Profile::Stage> stages = profile.stages(seconds, threads);
  // The reader of a camera waits for it all the time.
  if (live)
    std::erase_if(stages, [](const Profile::Stage& stage) { return stage.backend.empty() && stage.name == "reading"; });
  const Profile::Stage& busiest = *std::ranges::max_element(stages, {}, &Profile::Stage::busy);
  return fmt::format("the bottleneck is {}{}, {:.0f}% busy", busiest.name,
                     busiest.backend.empty() ? "" : " on " + busiest.backend, 100 * busiest.busy);
}

std::string Tally::summary() const {
  const Counts all = total();
  std::string text = (stopped ? "stopped after " : "") + counted(all.frames, "frame");
  if (sources.size() > 1) text += " of " + counted(std::ssize(sources), "source");
  text += fmt::format(" in {:.2f} s, {:.1f} fps", seconds, fps(*this));
  if (all.dropped > 0) text += fmt::format(", {} dropped", all.dropped);
  if (all.errors > 0) text += ", " + counted(all.errors, "error");
  return text;
}

}
