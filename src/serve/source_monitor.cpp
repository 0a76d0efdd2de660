#include "serve/source_monitor.hpp"

#include <algorithm>
#include <atomic>

#include "job/summary.hpp"

namespace skerry::serve {
namespace {

using namespace std::chrono_literals;
using State = SourceStatus::State;

constexpr auto rate_window = 5s;
constexpr std::size_t latency_frames = 256;
constexpr std::size_t most_widths = 4;

/// All sources share it, so that a viewer goes on where one replaces another of its name.
std::atomic<std::int64_t> last_serial = 0;

}

void SourceMonitor::see(const Result& result, bool ends_source, bool shown) {
  // The one before is freed outside the lock.
  std::shared_ptr<const Result> newest = shown && has_pixels(result) ? std::make_shared<Result>(result) : nullptr;
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex_);
  has_failed_ = ends_source;
  problem_ = result.error_message();
  if (result.error) {
    if (!ends_source) ++failed_;
    return;
  }
  ++done_;
  tally_.add(result);
  if (marks_.empty() || now - marks_.back().time >= 1s) marks_.push_back({now, done_});
  while (marks_.size() > 2 && now - marks_.front().time > rate_window) marks_.pop_front();
  latencies_.push_back(result.latency);
  if (latencies_.size() > latency_frames) latencies_.pop_front();
  if (!newest) return;
  size_ = frame_size(result);
  newest_.swap(newest);
  serial_ = ++last_serial;
  changed_.notify_all();
}

void SourceMonitor::see_end() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

void SourceMonitor::forget_picture() {
  const std::scoped_lock lock(mutex_);
  newest_.reset();
  serial_ = 0;
}

double SourceMonitor::fps() const {
  if (marks_.empty()) return 0;
  const double seconds = job::seconds_in(Clock::now() - marks_.front().time);
  return seconds > 0 ? static_cast<double>(done_ - marks_.front().frames) / seconds : 0;
}

FrameCounts::Latency SourceMonitor::latency() const {
  if (latencies_.empty()) return {};
  std::vector<double> sorted(latencies_.begin(), latencies_.end());
  std::ranges::sort(sorted);
  const auto at = [&](std::size_t percent) { return sorted[(sorted.size() - 1) * percent / 100]; };
  return {at(50), at(90), at(99), at(100)};
}

SourceStatus SourceMonitor::status(const FeedStats& stats, bool with_totals) const {
  SourceStatus status{.name = name_, .stats = stats};
  const std::scoped_lock lock(mutex_);
  if (has_failed_) {
    status.state = State::failed;
  } else if (stats.state == FeedStats::State::ended) {
    status.state = State::ended;
  } else if (stats.state == FeedStats::State::running) {
    status.state = stats.lost ? State::lost : State::running;
    if (done_ + failed_ == 0) status.state = State::connecting;
  }
  if (status.stats.problem.empty()) status.stats.problem = problem_;
  status.stats.latency = latency();
  status.failed = failed_;
  if (status.state == State::running) status.fps = fps();
  status.size = size_;
  if (with_totals) status.totals = job::json_rows(tally_.totals());
  return status;
}

Snapshot SourceMonitor::snapshot(View& view, int width, std::int64_t after, Clock::time_point deadline) {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [&] { return ended_ || serial_ > after; });
    if (serial_ <= after) return {.serial = after, .ended = ended_};
    lock.unlock();
    Snapshot snapshot = newest_as_jpeg(view, width);
    if (snapshot.jpeg || Clock::now() >= deadline) return snapshot;
    after = std::max(after, snapshot.serial);
  }
}

/// Without a JPEG if the picture is skipped on that frame.
Snapshot SourceMonitor::newest_as_jpeg(View& view, int width) {
  const std::scoped_lock drawing(drawing_);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Result> newest = newest_;
  const std::int64_t serial = serial_;
  lock.unlock();
  if (!newest) return {};
  if (serial != drawn_serial_) {
    drawn_ = view.draw(*newest);
    drawn_serial_ = serial;
    jpegs_.clear();
  }
  if (drawn_.empty()) return {.serial = serial};
  if (!jpegs_.contains(width)) {
    auto jpeg = std::make_shared<const std::string>(view.jpeg(drawn_, width));
    if (jpegs_.size() == most_widths) jpegs_.clear();
    jpegs_.emplace(width, std::move(jpeg));
  }
  return {jpegs_[width], serial};
}

}
