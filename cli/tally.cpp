#include "tally.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "console.hpp"

namespace skerry::cli {
namespace {

using Json = nlohmann::ordered_json;

void add_counts(Json& object, const Counts& counts) {
  object["frames"] = counts.frames;
  object["dropped"] = counts.dropped;
  object["errors"] = counts.errors;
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
  return stats.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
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
