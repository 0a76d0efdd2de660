#include "serve/http/metrics.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "io/sinks/result_json.hpp"
#include "job/tally.hpp"
#include "serve/http/status_json.hpp"

namespace skerry::serve::http {
namespace {

/// Labels may come from the pictures, as text that was read does, and each series costs Prometheus memory.
constexpr std::size_t most_totals = 200;

using Labels = std::vector<std::pair<const char*, std::string>>;

std::string escaped(const std::string& value) {
  std::string text;
  for (const char c : io::valid_utf8(value)) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text;
}

/// All the series of one name.
class Metric {
 public:
  Metric(const char* name, const char* type, const char* help) : name_(name), type_(type), help_(help) {}

  /// Series whose labels read the same are summed, since Prometheus refuses them twice.
  Metric& add(const Labels& labels, double value) {
    std::string key;
    // To Prometheus, an empty label is no label.
    for (const auto& [name, text] : labels)
      if (!text.empty()) key += fmt::format("{}{}=\"{}\"", key.empty() ? "{" : ",", name, escaped(text));
    series_[key.empty() ? key : key + "}"] += value;
    return *this;
  }

  std::string text() const {
    if (series_.empty()) return "";
    std::string text = fmt::format("# HELP skerry_{0} {1}\n# TYPE skerry_{0} {2}\n", name_, help_, type_);
    for (const auto& [labels, value] : series_) text += fmt::format("skerry_{}{} {}\n", name_, labels, value);
    return text;
  }

 private:
  const char* name_;
  const char* type_;
  const char* help_;
  std::map<std::string, double> series_;
};

std::string of_sources(const std::vector<SourceStatus>& sources) {
  Metric frames("frames_total", "counter", "Frames that a source gave, by what became of them.");
  Metric state("source_state", "gauge", "1 for the state that a source is in.");
  Metric losses("source_losses_total", "counter", "How often a source was lost or did not answer.");
  Metric latency("latency_seconds", "summary", "From a frame's reading to its result, over the last frames.");
  Metric unwritten("unwritten_total", "counter", "How often an output was too far behind to take a frame.");
  for (const SourceStatus& source : sources) {
    const FeedStats& stats = source.stats;
    const std::pair name("source", source.name);
    frames.add({name, {"outcome", "done"}}, stats.frames);
    frames.add({name, {"outcome", "dropped"}}, stats.dropped);
    frames.add({name, {"outcome", "failed"}}, source.failed);
    for (std::size_t i = 0; i < source_states.size(); ++i)
      state.add({name, {"state", source_states[i]}}, i == static_cast<std::size_t>(source.state) ? 1 : 0);
    losses.add({name}, stats.losses);
    latency.add({name, {"quantile", "0.5"}}, stats.latency.p50);
    latency.add({name, {"quantile", "0.9"}}, stats.latency.p90);
    latency.add({name, {"quantile", "0.99"}}, stats.latency.p99);
    latency.add({name, {"quantile", "1"}}, stats.latency.max);
    unwritten.add({name}, stats.unwritten);
  }
  return frames.text() + state.text() + losses.text() + latency.text() + unwritten.text();
}

std::string of_totals(const std::vector<SourceStatus>& sources) {
  // A count may fall, when a track changes its class.
  Metric counted("counted", "gauge", "The counts of the summary so far.");
  Metric left_out("counted_rows_left_out", "gauge", "Rows of the summary that are too many for skerry_counted.");
  for (const SourceStatus& source : sources) {
    const auto rows = nlohmann::ordered_json::parse(source.totals);
    const std::size_t shown = std::min(rows.size(), most_totals);
    for (std::size_t i = 0; i < shown; ++i) {
      const auto& row = rows[i];
      Labels labels{{"source", source.name}, {"output", row.value("output", "")}};
      for (const char* key : job::Group::keys)
        if (const auto cell = row.find(key); cell != row.end())
          labels.emplace_back(key, cell->is_string() ? cell->get<std::string>() : cell->dump());
      counted.add(labels, row.value("count", 0.0));
    }
    left_out.add({{"source", source.name}}, rows.size() - shown);
  }
  return counted.text() + left_out.text();
}

std::string of_job(const JobStats& job) {
  Metric seconds("island_seconds_total", "counter", "The time spent in an island of the plan.");
  Metric runs("island_runs_total", "counter", "How often an island has run.");
  for (const StageStats& island : job.islands) {
    const Labels labels{{"island", island.name}, {"backend", island.backend}};
    seconds.add(labels, island.seconds);
    runs.add(labels, island.runs);
  }
  Metric deliveries("deliveries_total", "counter", "Lines for a broker or a webhook, by what became of them.");
  Metric waiting("deliveries_waiting", "gauge", "Lines that wait for a broker or a webhook.");
  for (const DeliveryStats& delivery : job.deliveries) {
    const std::pair name("destination", delivery.name);
    deliveries.add({name, {"outcome", "delivered"}}, delivery.delivered);
    deliveries.add({name, {"outcome", "dropped"}}, delivery.dropped);
    waiting.add({name}, delivery.waiting);
  }
  return seconds.text() + runs.text() + deliveries.text() + waiting.text() +
         Metric("errors_total", "counter", "Failures of frames, outputs and sources.").add({}, job.errors).text();
}

std::string of_server(const Status& status, const Traffic& traffic) {
  Metric reloads("reloads_total", "counter", "Reloads of the pipeline and the sources.");
  reloads.add({{"outcome", "succeeded"}}, status.reloads).add({{"outcome", "failed"}}, status.failed_reloads);
  Metric refusals("http_refusals_total", "counter", "Requests and connections that a guard or a limit ended.");
  for (std::size_t i = 1; i < Traffic::guards.size(); ++i)
    refusals.add({{"reason", Traffic::guards[i]}}, traffic.refusals[i]);
  return reloads.text() + refusals.text() +
         Metric("http_connections", "gauge", "Open connections.").add({}, traffic.connections).text() +
         Metric("http_requests_total", "counter", "Requests that came.").add({}, traffic.requests).text() +
         Metric("uptime_seconds", "gauge", "The time since the server started.").add({}, status.uptime).text();
}

}

std::string metrics_text(const Status& status, const Traffic& traffic) {
  return of_sources(status.sources) + of_totals(status.sources) + of_job(status.job) + of_server(status, traffic);
}

}
