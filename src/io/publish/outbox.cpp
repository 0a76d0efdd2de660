#include "io/publish/outbox.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/fail.hpp"

namespace skerry::io::publish {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t capacity = std::size_t{16} << 20;
/// Files run no further ahead than this, so that little is left at a stop.
constexpr std::size_t most_file_lines = 100;
/// What may await its answer at once. libmosquitto holds copies of those.
constexpr std::ptrdiff_t most_sent_lines = 20;
constexpr std::size_t most_sent_bytes = std::size_t{1} << 20;
/// A line that a taker chokes on must not hold up the others, nor a passing fault cost a line or the order.
constexpr int failures_before_probe = 5;
constexpr int most_own_failures = 3;
/// For a taker that has never been there. That is most often a wrong URL, and otherwise one that starts beside us.
constexpr auto patience_at_start = 6s;

constexpr Clock::duration first_pause = 250ms;
constexpr Clock::duration longest_pause = 2s;
constexpr std::chrono::seconds longest_retry_after = 60s;
/// So that a taker that comes and goes is no flood.
constexpr auto between_loss_notes = 60s;

std::size_t weight_of(const Message& message) {
  constexpr std::size_t bookkeeping = 200;
  return message.body.capacity() + message.source.capacity() + bookkeeping;
}

}

Outbox::Outbox(std::string name, std::function<void(const std::string&)> note)
    : name_(std::move(name)), note_(std::move(note)) {}

void Outbox::add(std::shared_ptr<const Message> message, bool live, const std::atomic<bool>& stopping) {
  const std::size_t weight = weight_of(*message);
  Lock lock(mutex_);
  while (!live && !stopping && file_must_wait(weight)) changed_.wait_for(lock, 50ms);
  if (closed_) return;
  if (entries_.empty()) quiet_since_ = Clock::now();
  const bool overflowed = make_room(weight);
  entries_.push_back({{added_, std::move(message)}, live});
  ++added_;
  bytes_ += weight;
  if (!live) {
    ++file_lines_;
    file_bytes_ += weight;
  }
  lock.unlock();
  wakeup_.raise();
  if (overflowed) note_once("its queue is full, so the oldest lines are dropped, and counted");
}

bool Outbox::stalled() const {
  const bool is_absent = !was_ever_reached_ && !problem_.empty();
  const Clock::time_point deadline = quiet_since_ + excused_ + (is_absent ? patience_at_start : patience);
  return needs_user_ || (!entries_.empty() && Clock::now() > deadline);
}

std::string Outbox::cause_of_backlog() const {
  return problem_.empty() ? "it is too slow; send fewer lines, as with --skip-empty" : problem_;
}

bool Outbox::file_must_wait(std::size_t weight) const {
  return file_lines_ > 0 && (file_lines_ >= most_file_lines || file_bytes_ + weight > capacity / 2) && !stalled();
}

/// Gives whether it dropped any. A camera never pushes out the lines of a file that waits for them.
bool Outbox::make_room(std::size_t weight) {
  const auto may_go = [&](const Entry& entry) { return entry.live || stalled(); };
  bool dropped = false;
  while (bytes_ + weight > capacity) {
    const auto oldest = std::find_if(entries_.begin() + sent_, entries_.end(), may_go);
    if (oldest == entries_.end()) break;
    drop(oldest, cause_of_backlog());
    dropped = true;
  }
  return dropped;
}

Outbox::Place Outbox::remove(const Place& place) {
  const std::size_t weight = weight_of(*place->line.message);
  bytes_ -= weight;
  if (!place->live) {
    --file_lines_;
    file_bytes_ -= weight;
  }
  if (place - entries_.begin() < sent_) --sent_;
  changed_.notify_all();
  return entries_.erase(place);
}

Outbox::Place Outbox::drop(const Place& place, const std::string& cause) {
  cause_of_loss_ = cause;
  return remove(place);
}

void Outbox::hurry() {
  const Lock lock(mutex_);
  hurried_ = true;
  changed_.notify_all();
}

bool Outbox::wait_until_empty(Clock::time_point deadline) {
  Lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] { return tried_ && entries_.empty(); });
}

bool Outbox::is_stalled() const {
  const Lock lock(mutex_);
  return entries_.empty() ? !tried_ : stalled();
}

void Outbox::drop_live_lines() {
  const Lock lock(mutex_);
  const std::string cause = cause_of_backlog();
  for (auto place = entries_.begin() + sent_; place != entries_.end();)
    place = place->live ? drop(place, cause) : std::next(place);
}

void Outbox::close() {
  const Lock lock(mutex_);
  closed_ = true;
  const std::string cause =
      problem_.empty() ? "it had not answered for them by the end; check that it works, and keeps up" : problem_;
  while (!entries_.empty()) drop(entries_.begin(), cause);
  changed_.notify_all();
  wakeup_.raise();
}

DeliveryStats Outbox::stats() const {
  const Lock lock(mutex_);
  const std::int64_t waiting = std::ssize(entries_);
  return {name_, delivered_, added_ - delivered_ - waiting, waiting, problem_};
}

std::string Outbox::cause_of_loss() const {
  const Lock lock(mutex_);
  return cause_of_loss_;
}

std::optional<Line> Outbox::next() {
  const Lock lock(mutex_);
  if (!std::exchange(tried_, true)) changed_.notify_all();
  if (sent_ == std::ssize(entries_)) return std::nullopt;
  // A line that has failed before goes alone, so that no other shares its blame or is sent again and again.
  if (sent_ >= (entries_.front().failures > 0 || has_probe() ? 1 : most_sent_lines)) return std::nullopt;
  std::size_t bytes = 0;
  for (std::ptrdiff_t i = 0; i < sent_; ++i) bytes += weight_of(*entries_[i].line.message);
  if (bytes > most_sent_bytes) return std::nullopt;
  return entries_[sent_++].line;
}

short Outbox::wait(std::chrono::milliseconds longest, int socket, short events) const {
  std::array<pollfd, 2> watched{{{socket, events, 0}, {wakeup_.descriptor(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
  if (watched[1].revents != 0) wakeup_.clear();
  return watched[0].revents;
}

/// Gives the line's place, unless it has been dropped meanwhile.
std::optional<Outbox::Place> Outbox::take_answer(std::int64_t number) {
  const auto end = entries_.begin() + sent_;
  auto place = std::find_if(entries_.begin(), end, [&](const Entry& each) { return each.line.number == number; });
  if (place == end) return std::nullopt;
  quiet_since_ = Clock::now();
  excused_ = {};
  pause_ = {};
  needs_user_ = false;
  was_ever_reached_ = true;
  return place;
}

void Outbox::recover(Lock lock) {
  problem_.clear();
  if (!std::exchange(loss_was_noted_, false)) return;
  lock.unlock();
  note_(name_ + ": it is back");
}

void Outbox::mark_connected() {
  Lock lock(mutex_);
  needs_user_ = false;
  was_ever_reached_ = true;
  // If lines wait, it is back only once it takes one.
  if (!closed_ && entries_.empty()) recover(std::move(lock));
}

void Outbox::mark_delivered(std::int64_t number) {
  Lock lock(mutex_);
  const std::optional<Place> place = take_answer(number);
  if (!place) return;
  remove(*place);
  ++delivered_;
  newest_delivered_ = std::max(newest_delivered_, number);
  recover(std::move(lock));
}

void Outbox::mark_refused(std::int64_t number, const std::string& cause) {
  Lock lock(mutex_);
  const std::optional<Place> place = take_answer(number);
  if (!place) return;
  drop(*place, cause);
  problem_ = cause;
  lock.unlock();
  note_once(cause + ". Such lines are dropped, and counted");
}

bool Outbox::has_probe() const { return entries_.size() > 1 && entries_[0].line.number > entries_[1].line.number; }

/// Moves a later line to the front, if it is time. Each lies twice as far back, since neighbours often fail alike, but
/// at most 64 lines, since those that it overtakes get few tries.
bool Outbox::start_probe() {
  const int earlier_probes = entries_.front().failures - failures_before_probe;
  if (earlier_probes < 0 || entries_.size() < 2) return false;
  const auto probe = entries_.begin() + 1 + ((1 << (earlier_probes % 7)) - 1) % (std::ssize(entries_) - 1);
  std::rotate(entries_.begin(), probe, probe + 1);
  return true;
}

void Outbox::withdraw_probe() {
  const auto is_older = [&](const Entry& each) { return each.line.number < entries_.front().line.number; };
  std::rotate(entries_.begin(), entries_.begin() + 1,
              std::partition_point(entries_.begin() + 1, entries_.end(), is_older));
}

void Outbox::back_off(const Setback& setback) {
  Lock lock(mutex_);
  if (closed_) return;
  const Clock::time_point now = Clock::now();
  const bool line_failed = setback.was_reached && sent_ > 0 && setback.retry_after == 0s;
  bool probes = false;
  if (has_probe()) {
    withdraw_probe();
  } else if (line_failed) {
    Entry& first = entries_.front();
    ++first.failures;
    if (first.line.number > newest_delivered_) {
      probes = start_probe();
    } else if (++first.own_failures == most_own_failures) {
      take_answer(first.line.number);
      drop(entries_.begin(), setback.cause);
      sent_ = 0;
      lock.unlock();
      return note_once("a line that keeps failing while later ones are taken is dropped, and counted");
    }
  }
  sent_ = 0;
  // A probe follows at once, so that a taker that is down can hardly come back between the two.
  if (probes) return;
  tried_ = true;
  was_ever_reached_ = was_ever_reached_ || setback.was_reached;
  problem_ = setback.cause;
  needs_user_ = setback.needs_user;
  const std::chrono::seconds asked = std::min(setback.retry_after, longest_retry_after);
  excused_ = std::max(excused_, asked);
  if (now - last_try_ > longest_pause) pause_ = {};
  pause_ = std::clamp(2 * pause_, first_pause, longest_pause);
  const bool is_news = !loss_was_noted_ && now >= next_loss_note_;
  if (is_news) next_loss_note_ = now + between_loss_notes;
  loss_was_noted_ = loss_was_noted_ || is_news;
  const std::string text = setback.cause + ". Its lines wait, and it is tried again";
  const bool is_new_cure = setback.needs_user && noted_.insert(text).second;
  changed_.notify_all();

  lock.unlock();
  if (is_news || is_new_cure) note_(name_ + ": " + text);
  lock.lock();
  changed_.wait_until(lock, now + asked, [&] { return closed_.load(); });
  changed_.wait_until(lock, now + pause_, [&] { return closed_ || hurried_; });
  if (std::exchange(hurried_, false)) pause_ = {};
  last_try_ = Clock::now();
}

void Outbox::note_once(const std::string& text) {
  if (const Lock lock(mutex_); closed_ || !noted_.insert(text).second) return;
  note_(name_ + ": " + text);
}

}
