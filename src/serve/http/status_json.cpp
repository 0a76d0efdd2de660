#include "serve/http/status_json.hpp"

#include <nlohmann/json.hpp>

namespace skerry::serve::http {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

Json json_of(const SourceStatus& source) {
  const FeedStats& stats = source.stats;
  const auto& [p50, p90, p99, max] = stats.latency;
  return {{"name", source.name},
          {"url", source.url},
          {"state", source_states[static_cast<std::size_t>(source.state)]},
          {"live", stats.live},
          {"problem", stats.problem},
          {"frames", stats.frames},
          {"dropped", stats.dropped},
          {"failed", source.failed},
          {"unwritten", stats.unwritten},
          {"losses", stats.losses},
          {"fps", source.fps},
          {"latency", {{"p50", p50}, {"p90", p90}, {"p99", p99}, {"max", max}}},
          {"width", source.size.width},
          {"height", source.size.height}};
}

Json json_of(const StageStats& island) {
  return {{"name", island.name}, {"backend", island.backend}, {"runs", island.runs}, {"seconds", island.seconds}};
}

Json json_of(const DeliveryStats& delivery) {
  return {{"name", delivery.name},
          {"delivered", delivery.delivered},
          {"dropped", delivery.dropped},
          {"waiting", delivery.waiting},
          {"problem", delivery.problem}};
}

Json json_of(const Event& event) {
  return {{"number", event.number},
          {"source", event.source},
          {"frame", event.frame},
          {"time", event.time},
          {"utc", event.utc},
          {"output", event.output},
          {"entry", Json::parse(event.entry)},
          {"picture", event.has_picture}};
}

template <class Item>
Json json_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

Json times_of(const StageStats& stage) { return {{"runs", stage.runs}, {"seconds", stage.seconds}}; }

}

std::string source_json(const SourceStatus& source) { return text_of(json_of(source)); }

std::string sources_json(const Status& status) { return text_of({{"sources", json_of(status.sources)}}); }

std::string status_json(const Status& status, bool has_token) {
  Json sources = json_of(status.sources);
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i]["totals"] = Json::parse(status.sources[i].totals);
  return text_of(
      {{"version", SKERRY_VERSION},
       {"uptime", status.uptime},
       {"has_token", has_token},
       {"constants", status.constants},
       {"sources", std::move(sources)},
       {"islands", json_of(status.job.islands)},
       {"reading", times_of(status.job.reading)},
       {"writing", times_of(status.job.writing)},
       {"deliveries", json_of(status.job.deliveries)},
       {"events", json_of(status.events)},
       {"reload",
        {{"succeeded", status.reloads}, {"failed", status.failed_reloads}, {"problem", status.reload_problem}}}});
}

}
