#include "io/sinks/relay_sink.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "io/paths.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/file_sink.hpp"
#include "io/sinks/picture.hpp"
#include "io/sinks/video/rtsp_session.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {
namespace {

using namespace std::chrono_literals;

/// The pause before the next try doubles between these, in seconds. A session that has lasted starts it afresh.
constexpr double shortest_pause = 0.1;
constexpr double longest_retry_pause = 2;
constexpr double lasting_seconds = 2;
/// How long a camera's end or a stop waits for the last frames.
constexpr double last_frames_seconds = 0.5;
constexpr auto poll_interval = 50ms;
/// FFmpeg looks at an interrupt every 0.1 s, but not while it looks up a host's name.
constexpr auto thread_patience = 300ms;

/// Enough to ride out a connection's start, when a camera gives all that it has buffered. More would only add delay.
std::size_t most_waiting(const Image& picture) {
  constexpr std::int64_t bytes = 64 << 20;
  return std::clamp<std::int64_t>(bytes / std::max<std::int64_t>(Data(picture).type().bytes(), 1), 4, 50);
}

}

struct RelaySink::State {
  struct Item {
    Image picture;
    FrameInfo frame;
  };

  void serve();
  /// Returns the cause of a failure, or nothing.
  std::optional<std::string> send(const Item& item);
  void lose(const std::string& cause, std::unique_lock<std::mutex>& lock);
  void leave_out_waiting();
  void note(const std::string& text, std::unique_lock<std::mutex>& lock) const;
  void leave_out() const {
    if (options.on_left_out) options.on_left_out();
  }

  std::string url;
  /// For messages, without secrets.
  std::string name;
  RelayOptions options;
  Interrupt interrupt;
  /// These three are the thread's own.
  std::optional<RtspSession> session;
  double connected_at = 0;
  double pause = shortest_pause;

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Item> waiting;
  bool sending = false;
  bool delivered = false;
  bool has_said_slow = false;
  /// Why it is down, or empty, and when it may be tried again.
  std::string problem;
  double retry_at = 0;
  bool closed = false;
  bool ended = false;
};

std::optional<std::string> RelaySink::State::send(const Item& item) {
  try {
    if (!session) {
      session.emplace(url, options, item.picture, item.frame, interrupt);
      connected_at = steady_seconds();
    }
    session->send(item.picture, item.frame);
    return std::nullopt;
  } catch (const std::exception& error) {
    if (session && steady_seconds() - connected_at > lasting_seconds) pause = shortest_pause;
    session.reset();
    return without_secrets_of(url, error.what());
  }
}

void RelaySink::State::note(const std::string& text, std::unique_lock<std::mutex>& lock) const {
  lock.unlock();
  if (options.note) options.note(fmt::format("{}: {}", name, text));
  lock.lock();
}

void RelaySink::State::leave_out_waiting() {
  for (; !waiting.empty(); waiting.pop_front()) leave_out();
}

void RelaySink::State::lose(const std::string& cause, std::unique_lock<std::mutex>& lock) {
  leave_out();
  leave_out_waiting();
  if (interrupt.cancelled()) return;
  retry_at = steady_seconds() + std::exchange(pause, std::min(2 * pause, longest_retry_pause));
  if (std::exchange(problem, cause).empty())
    note(fmt::format("the relay {} ({}); frames are left out and counted, and it is tried again",
                     delivered ? "is lost" : "is not available", cause),
         lock);
}

void RelaySink::State::serve() {
  std::unique_lock lock(mutex);
  for (;;) {
    changed.wait(lock, [&] { return closed || !waiting.empty(); });
    if (closed) break;
    const Item item = std::move(waiting.front());
    waiting.pop_front();
    sending = true;
    lock.unlock();
    const std::optional<std::string> cause = send(item);
    lock.lock();
    if (cause) {
      lose(*cause, lock);
    } else {
      delivered = true;
      if (!std::exchange(problem, {}).empty()) note("the relay is back", lock);
    }
    sending = false;
    changed.notify_all();
  }
  lock.unlock();
  session.reset();
  lock.lock();
  ended = true;
  changed.notify_all();
}

RelaySink::RelaySink(std::string output, const std::string& pattern, RelayOptions options)
    : output_(std::move(output)), cancelled_(options.cancelled), state_(std::make_shared<State>()) {
  check_save(output_, pattern, options.quality);
  const std::string& source = options.source.name;
  state_->url = relay_url(pattern, options.named ? whole_name(source) : short_name(source, false));
  state_->name = fmt::format("{} to {}", saving(output_), without_passwords(state_->url));
  state_->options = std::move(options);
  try {
    thread_ = std::thread([state = state_] { state->serve(); });
  } catch (const std::system_error& error) {
    fail("{}: cannot start another thread ({}); use fewer sources", state_->name, error.what());
  }
}

RelaySink::~RelaySink() { end_thread(); }

void RelaySink::write(const Result& result) {
  if (result.error || result[output_].empty()) return;
  State& state = *state_;
  Image picture = naming(state.name, [&] { return picture_of(result[output_]); });
  std::unique_lock lock(state.mutex);
  const auto is_full = [&, most = most_waiting(picture)] { return state.waiting.size() >= most; };
  while (is_full() && !state.options.source.live && state.problem.empty() && !is_cancelled())
    state.changed.wait_for(lock, poll_interval);
  if (!state.problem.empty() && steady_seconds() < state.retry_at) return state.leave_out();
  const bool is_behind = is_full();
  if (is_behind) {
    // The newest is the one worth showing.
    state.waiting.pop_front();
    state.leave_out();
  }
  state.waiting.push_back({std::move(picture), result});
  state.changed.notify_all();
  if (is_behind && state.problem.empty() && !is_cancelled() && !std::exchange(state.has_said_slow, true))
    state.note("it is too slow for a live source, so frames are left out of it, and counted", lock);
}

void RelaySink::finish() {
  State& state = *state_;
  const bool live = state.options.source.live;
  std::unique_lock lock(state.mutex);
  double calm_until = steady_seconds();
  while (!state.changed.wait_for(lock, poll_interval, [&] { return state.waiting.empty() && !state.sending; })) {
    if (!live && !is_cancelled() && state.problem.empty()) calm_until = steady_seconds();
    if (steady_seconds() > calm_until + last_frames_seconds) break;
  }
  lock.unlock();
  end_thread();
  lock.lock();
  if (!live && !state.delivered && !state.problem.empty())
    fail("{}: the relay took no frame ({}); check that it runs, and lets this login publish at this path", state.name,
         state.problem);
}

void RelaySink::end_thread() {
  if (!thread_.joinable()) return;
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  state.closed = true;
  state.leave_out_waiting();
  // An idle session still says goodbye.
  if (state.sending) state.interrupt.cancel();
  state.changed.notify_all();
  const bool ended = state.changed.wait_for(lock, thread_patience, [&] { return state.ended; });
  lock.unlock();
  if (ended) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

bool RelaySink::has_delivered() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->delivered;
}

bool is_relay(const std::string& path) { return scheme_of(path) == "rtsp"; }

void check_relay(const std::string& output, const std::string& pattern) {
  const std::string name = fmt::format("{} to {}", saving(output), without_passwords(pattern));
  for (const std::string_view field : {frame_field, index_field, id_field, time_field})
    if (has_field(pattern, field)) refuse("{}: a relay takes one stream at one URL; take {} out of it", name, field);
  const std::size_t start = pattern.find("://") + 3;
  const std::string authority = pattern.substr(start, pattern.find_first_of("/?#", start) - start);
  const std::string host = authority.substr(authority.rfind('@') + 1);
  const std::size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
  // FFmpeg would take a user for the host, and send it the rest of the password as a path.
  if (colon != std::string::npos && host.find_first_not_of("0123456789", colon + 1) != std::string::npos)
    refuse("{}: its port is no number; in a password, write / as %2F, ? as %3F and # as %23", name);
  if (host.empty() || colon == 0) refuse("{}: it names no host; write rtsp://HOST/PATH", name);
}

std::string relay_url(const std::string& pattern, const std::string& source) {
  std::string name;
  for (const unsigned char c : source) {
    // Relays refuse most punctuation in a path, even if it is escaped.
    const bool is_plain = std::isalnum(c) != 0 || c == '.' || c == '-';
    name += c > '~' ? fmt::format("%{:02X}", c) : std::string(1, is_plain ? static_cast<char>(c) : '_');
  }
  return "rtsp" + filled(pattern.substr(pattern.find("://")), {{source_field, name}});
}

}
