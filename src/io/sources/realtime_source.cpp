// A recording that plays as a camera would: live, and each frame at the time of its timestamp.
#include <condition_variable>
#include <mutex>

#include "core/utc.hpp"
#include "io/live/dropping_source.hpp"
#include "io/sources/sources.hpp"

namespace skerry::io {
namespace {

using Seconds = std::chrono::duration<double>;

/// It neither hurries to make up for a longer delay, such as the first compile, nor sits out a longer jump in time.
constexpr double longest_delay = 0.25;
constexpr double longest_wait = 60;

class RealtimeSource : public DroppingSource {
 public:
  explicit RealtimeSource(std::shared_ptr<Source> source) : source_(std::move(source)) {}

  SourceInfo info() const override {
    SourceInfo info = source_->info();
    if (info.single) return info;
    info.live = true;
    info.path.clear();
    return info;
  }

  std::optional<Frame> read() override {
    std::optional<Frame> frame = source_->read();
    if (!frame || frame->error || frame->utc > 0 || source_->info().single) return frame;
    const double now = steady_seconds();
    if (const double early = frame->time + offset_ - now; !started_ || early < -longest_delay || early > longest_wait)
      offset_ = now - frame->time;
    started_ = true;
    std::unique_lock lock(mutex_);
    if (woken_.wait_for(lock, Seconds(frame->time + offset_ - now), [&] { return cancelled_; })) return std::nullopt;
    frame->utc = utc_now();
    return frame;
  }

  void cancel() override {
    source_->cancel();
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    woken_.notify_all();
  }

  std::int64_t dropped_at_end() const override { return io::dropped_at_end(*source_); }

 private:
  std::shared_ptr<Source> source_;
  bool started_ = false;
  /// From a timestamp to the steady clock.
  double offset_ = 0;

  std::mutex mutex_;
  std::condition_variable woken_;
  bool cancelled_ = false;
};

}

std::shared_ptr<Source> realtime_source(std::shared_ptr<Source> source) {
  return std::make_shared<RealtimeSource>(std::move(source));
}

}
