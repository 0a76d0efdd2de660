#include "job/publishers.hpp"

#include <future>
#include <map>

#include "core/fail.hpp"
#include "io/publish/taker.hpp"
#include "io/sinks/file_names.hpp"
#include "job/text_output.hpp"
#include "platform/write_signals.hpp"

namespace skerry::job {
namespace {

using namespace std::chrono_literals;
using io::publish::Outbox;
using io::publish::Taker;

/// What any taker has at the end, even one that is stalled, and all that it has after a stop.
constexpr auto last_chance = 2s;
/// For a thread to say `offline`, or to give up a request. One that is still connecting then is left behind.
constexpr auto leave_taking = 1500ms;

void deliver_all(Taker& taker, Outbox& outbox) {
  while (!outbox.is_closed()) {
    try {
      if (const auto setback = taker.deliver(outbox)) outbox.back_off(*setback);
    } catch (const std::exception& error) {
      outbox.back_off({error.what()});
    }
  }
}

}

JobOptions with_urls_in_publish(JobOptions options) {
  if (io::publish::is_meant_as_url(options.results))
    options.publish.insert(options.publish.begin(), std::exchange(options.results, {}));
  return options;
}

struct Publishers::Publisher {
  /// The thread takes it over.
  std::shared_ptr<Taker> taker;
  std::shared_ptr<Outbox> outbox;
  std::thread thread;
  std::future<void> ended;
};

Publishers::Publishers(const JobOptions& options, const std::shared_ptr<Reporter>& reporter) : omit_(options.omit) {
  std::set<std::string> urls;
  std::map<std::string, int> uses;
  for (const std::string& url : options.publish) {
    if (!urls.insert(url).second) continue;
    std::shared_ptr<Taker> taker = io::publish::taker_for(url, options.webhook_secret);
    // Two may differ only in their secrets.
    std::string name = taker->name();
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
    const auto note = [reporter](const std::string& text) { reporter->note(text); };
    all_.push_back({std::move(taker), std::make_shared<Outbox>(name, note)});
  }
}

Publishers::~Publishers() { end_threads(); }

void Publishers::start() {
  for (Publisher& each : all_) {
    const auto ended = std::make_shared<std::promise<void>>();
    each.ended = ended->get_future();
    each.thread =
        start_thread("skerry publish", [taker = std::move(each.taker), outbox = each.outbox, ended]() mutable {
          const WriteSignalsHeld signals_held;
          deliver_all(*taker, *outbox);
          taker.reset();
          ended->set_value();
        });
  }
}

bool Publishers::empty() const { return all_.empty(); }

void Publishers::write(const Result& result, const io::Remarks& remarks, bool named, bool live,
                       const std::atomic<bool>& stopping) {
  if (all_.empty()) return;
  const std::string line = io::json_line(result, omit_, remarks);
  const auto message = std::make_shared<const io::publish::Message>(io::publish::Message{
      .source = named ? result.source : io::short_name(result.source, false), .body = line.substr(0, line.size() - 1)});
  for (Publisher& each : all_) each.outbox->add(message, live, stopping);
}

std::vector<DeliveryStats> Publishers::stats() const {
  std::vector<DeliveryStats> stats;
  stats.reserve(all_.size());
  for (const Publisher& each : all_) stats.push_back(each.outbox->stats());
  return stats;
}

/// The takers work side by side, so they share the deadlines.
void Publishers::drain(bool brief, const std::atomic<bool>& stopping) {
  for (Publisher& each : all_) each.outbox->hurry();
  const Clock::time_point start = Clock::now();
  Clock::time_point calm_until = start;
  for (Publisher& each : all_) {
    while (!each.outbox->wait_until_empty(Clock::now() + 50ms)) {
      const Clock::time_point now = Clock::now();
      if (!brief && !stopping) calm_until = now;
      if (now > calm_until + last_chance || (now > start + last_chance && each.outbox->is_stalled())) break;
      // A file has few lines left, but a camera may have hours' worth for a slow taker.
      if (now > start + io::publish::patience) each.outbox->drop_live_lines();
    }
  }
}

void Publishers::end_threads() {
  for (Publisher& each : all_) each.outbox->close();
  const Clock::time_point deadline = Clock::now() + leave_taking;
  for (Publisher& each : all_) {
    if (!each.thread.joinable()) continue;
    if (each.ended.wait_until(deadline) == std::future_status::ready) {
      each.thread.join();
    } else {
      each.thread.detach();
    }
  }
}

std::vector<Failure> Publishers::finish(bool brief, const std::atomic<bool>& stopping) {
  drain(brief, stopping);
  end_threads();
  std::vector<Failure> failures;
  for (const Publisher& each : all_) {
    const DeliveryStats stats = each.outbox->stats();
    if (stats.dropped == 0) continue;
    const Error error(fmt::format("{} missed {} of {} lines: {}", stats.name, stats.dropped,
                                  stats.dropped + stats.delivered, each.outbox->cause_of_loss()));
    failures.push_back(failure_of(Failure::Scope::sink, no_frame(), std::make_exception_ptr(error)));
  }
  return failures;
}

}
