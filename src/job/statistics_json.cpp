#include <array>
#include <nlohmann/json.hpp>

#include "skerry/job.hpp"

namespace skerry {
namespace {

using Json = nlohmann::ordered_json;

Json with_counts(Json object, const FrameCounts& counts) {
  object["frames"] = counts.frames;
  object["dropped"] = counts.dropped;
  object["errors"] = counts.errors;
  object["unwritten"] = counts.unwritten;
  const auto& [p50, p90, p99, max] = counts.latency;
  object["latency_ms"] = {{"p50", 1000 * p50}, {"p90", 1000 * p90}, {"p99", 1000 * p99}, {"max", 1000 * max}};
  return object;
}

Json with_times(Json object, const StageStats& stage) {
  object["runs"] = stage.runs;
  object["seconds"] = stage.seconds;
  object["busy"] = stage.busy;
  return object;
}

}

std::string JobStats::json() const {
  Json all = with_counts({}, *this);
  all["seconds"] = seconds;
  all["fps"] = fps;
  all["processor_seconds"] = processor_seconds;
  all["startup_seconds"] = startup_seconds;
  all["compiles"] = pipeline.compiles;
  all["compile_seconds"] = pipeline.compile_seconds;
  all["threads"] = threads;
  all["stopped"] = stopped;
  all["sources"] = Json::array();
  constexpr std::array states{"waiting", "running", "ended"};
  for (const FeedStats& feed : feeds)
    all["sources"].push_back(
        with_counts({{"source", feed.source}, {"state", states[static_cast<std::size_t>(feed.state)]}}, feed));
  all["islands"] = Json::array();
  for (const StageStats& island : islands)
    all["islands"].push_back(with_times({{"name", island.name}, {"backend", island.backend}}, island));
  all["reading"] = with_times({}, reading);
  all["writing"] = with_times({}, writing);
  all["deliveries"] = Json::array();
  for (const DeliveryStats& each : deliveries)
    all["deliveries"].push_back({{"name", each.name},
                                 {"delivered", each.delivered},
                                 {"dropped", each.dropped},
                                 {"waiting", each.waiting},
                                 {"problem", each.problem}});
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}
