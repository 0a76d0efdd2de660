#include "closing_line.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "console.hpp"
#include "skerry/advice.hpp"

namespace skerry::cli {
namespace {

std::string counts(const JobStats& stats) {
  std::string text = (stats.stopped ? "stopped after " : "") + counted(stats.frames, "frame");
  if (stats.feeds.size() > 1) text += " of " + counted(std::ssize(stats.feeds), "source");
  text += fmt::format(" in {:.2f} s, {:.1f} fps", stats.seconds, stats.fps);
  if (stats.dropped > 0) text += fmt::format(", {} dropped", stats.dropped);
  if (stats.unwritten > 0) text += fmt::format(", {} not written", stats.unwritten);
  if (stats.errors > 0) text += ", " + counted(stats.errors, "error");
  if (stats.resumed > 0) text += fmt::format(", after {} that the earlier run had done", stats.resumed);
  return text;
}

std::string bottleneck(const JobStats& stats) {
  if (is_live(stats) && stats.dropped == 0 && stats.unwritten == 0) return "it kept up with its sources";
  std::vector<StageStats> stages = stats.islands;
  stages.push_back(stats.reading);
  stages.push_back(stats.writing);
  const StageStats& busiest = *std::ranges::max_element(stages, {}, &StageStats::busy);
  return fmt::format("the bottleneck is {}{}, {:.0f}% busy", busiest.name,
                     busiest.backend.empty() ? "" : " on " + busiest.backend, 100 * busiest.busy);
}

}

bool is_live(const JobStats& stats) { return std::ranges::all_of(stats.feeds, &FeedStats::live); }

std::string closing_line(const JobStats& stats) {
  std::string line = counts(stats);
  if (stats.frames > 1) line += "; " + bottleneck(stats);
  const char* separator = "; wrote ";
  for (const std::string& path : stats.written)
    if (path != "-") line += std::exchange(separator, ", ") + path;
  for (const DeliveryStats& each : stats.deliveries) {
    const std::int64_t lines = each.delivered + each.dropped + each.waiting;
    const std::string part = each.delivered < lines ? fmt::format("{} of ", each.delivered) : "";
    line += fmt::format("; delivered {}{} to {}", part, counted(lines, "line"), each.name);
  }
  return line;
}

std::string advice(const JobOptions& options, const LoadedPipeline& loaded, const JobStats& stats) {
  std::string text;
  if (const std::string shortcut = best_shortcut(loaded.pipeline, loaded.feeds, options, stats); !shortcut.empty())
    text += "; " + shortcut;
  if (options.saves.empty() && options.clips.empty() && stats.deliveries.empty() &&
      (options.results + options.summary + options.stats + options.trace + options.dump).empty())
    text += "; --results - would print the results";
  return text;
}

}
