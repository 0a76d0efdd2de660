#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "job/tally.hpp"
#include "serve/service.hpp"
#include "serve/view.hpp"

namespace skerry::serve {

/// What the server remembers of one source's results: the newest, the totals, and the recent rate and latency. Any
/// thread may use it.
class SourceMonitor {
 public:
  explicit SourceMonitor(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  /// As `JobWatcher::see`. Its picture is kept only if it may be `shown`.
  void see(const Result& result, bool ends_source, bool shown);
  void see_end();
  void forget_picture();

  /// `stats` are the job's own of this feed.
  SourceStatus status(const FeedStats& stats, bool with_totals) const;
  /// As `Service::snapshot`.
  Snapshot snapshot(View& view, int width, std::int64_t after, Clock::time_point deadline);

 private:
  /// How many frames had been done at that time.
  struct Mark {
    Clock::time_point time;
    std::int64_t frames = 0;
  };

  double fps() const;
  FrameCounts::Latency latency() const;
  Snapshot newest_as_jpeg(View& view, int width);

  const std::string name_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  /// The last that has pixels, and its number among those.
  std::shared_ptr<const Result> newest_;
  std::int64_t serial_ = 0;
  Size size_{0, 0};
  bool ended_ = false;
  bool has_failed_ = false;
  /// The error of the last frame, if it had one.
  std::string problem_;
  std::int64_t done_ = 0;
  std::int64_t failed_ = 0;
  job::Tally tally_;
  std::deque<Mark> marks_;
  std::deque<double> latencies_;

  /// Viewers wait for each other here, and the feed never does.
  std::mutex drawing_;
  std::int64_t drawn_serial_ = 0;
  Data drawn_;
  /// By the width that was asked for.
  std::map<int, std::shared_ptr<const std::string>> jpegs_;
};

}
