// A camera or a URL: it connects on the first read, times out, and reconnects with exponential backoff.
#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "core/fail.hpp"
#include "io/paths.hpp"
#include "io/sources/frame_selector.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"
#include "io/sources/video_decoder.hpp"

namespace skerry::io {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double first_pause = 0.1;
constexpr double longest_pause = 2;

/// Looking up a host's name cannot be interrupted, so the opening has a thread, which is left behind if it overstays.
std::unique_ptr<VideoDecoder> open_decoder(const Location& location, const OpenOptions& options,
                                           const std::shared_ptr<Interrupt>& interrupt) {
  std::packaged_task task([=] { return std::make_unique<VideoDecoder>(location, options, interrupt); });
  std::future<std::unique_ptr<VideoDecoder>> opened = task.get_future();
  std::thread thread(std::move(task));
  const auto ready_within = [&](double seconds) {
    return opened.wait_for(Seconds(seconds)) == std::future_status::ready;
  };
  while (!ready_within(0.05) && !interrupt->due()) {
  }
  if (!ready_within(0.25)) {
    thread.detach();
    fail("it does not answer");
  }
  thread.join();
  return opened.get();
}

class LiveSource : public Source {
 public:
  LiveSource(Location location, OpenOptions options)
      : location_(std::move(location)),
        options_(std::move(options)),
        name_(without_passwords(location_.address)),
        selector_(options_) {
    // Until it is known whether HTTP serves a file or a camera, no frame may be dropped.
    info_.live = !scheme_of(location_.address).starts_with("http");
  }

  SourceInfo info() const override {
    const std::scoped_lock lock(mutex_);
    SourceInfo info = info_;
    info.name = name_;
    return info;
  }

  std::optional<Frame> read() override {
    while (std::optional<DecodedFrame> decoded = decode()) {
      Frame frame = stamped({.time = decoded->time});
      const FrameSelector::Choice choice = selector_.next(frame.time, decoded->key);
      if (selector_.is_partial()) frame.index = frames_;
      ++frames_;
      gap_ += frame.gap;
      if (choice == FrameSelector::Choice::end) break;
      if (choice == FrameSelector::Choice::leave_out) continue;
      gave_any_ = true;
      frame.gap = std::exchange(gap_, 0);
      naming(name_, [&] { decoder_->import(std::move(decoded->pixels), frame); });
      return frame;
    }
    ended_ = true;
    decoder_.reset();
    if (frames_ > 0 && !cancelled() && !std::exchange(gave_any_, true)) naming(name_, [&] { selector_.fail_empty(); });
    return std::nullopt;
  }

  void cancel() override {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    interrupt_->cancel();
    woken_.notify_all();
  }

 private:
  std::optional<DecodedFrame> decode() {
    for (double pause = first_pause; !ended_; pause = std::min(2 * pause, longest_pause)) {
      std::string cause;
      try {
        if (std::optional<DecodedFrame> frame = next_frame()) return frame;
        ended_ = true;
      } catch (const UsageError& error) {
        ended_ = true;
        refuse("{}: {}", name_, without_passwords(error.what()));
      } catch (const Error& error) {
        cause = interrupt_->due() ? fmt::format("no frame came within {} s", options_.timeout)
                                  : without_passwords(error.what());
      }
      decoder_.reset();
      if (ended_ || cancelled()) break;
      recover(cause, pause);
    }
    return std::nullopt;
  }

  bool cancelled() const {
    const std::scoped_lock lock(mutex_);
    return cancelled_;
  }

  /// Throws if the source is lost, and gives nothing if it has ended in good order.
  std::optional<DecodedFrame> next_frame() {
    if (cancelled()) return std::nullopt;
    if (!decoder_) connect();
    interrupt_->set_deadline(options_.timeout);
    std::optional<DecodedFrame> frame = decoder_->decode();
    // When the time is up, FFmpeg still gives what it had held back.
    if (interrupt_->due()) fail("it does not answer");
    if (frame) return frame;
    const bool live = decoder_->info().live;
    if (live ? decoder_->played_out() : decoder_->damage().empty()) return std::nullopt;
    if (!live) fail("it is damaged ({})", decoder_->damage());
    fail("the connection was lost");
  }

  void connect() {
    {
      // An earlier opening that was left behind keeps the old one, which stays due.
      const std::scoped_lock lock(mutex_);
      interrupt_->cancel();
      if (!cancelled_) interrupt_ = std::make_shared<Interrupt>();
    }
    interrupt_->set_deadline(options_.timeout);
    decoder_ = open_decoder(location_, options_, interrupt_);
    const std::scoped_lock lock(mutex_);
    info_ = selector_.applied_to(decoder_->info());
  }

  /// Ends the source with an error, or else waits until it is time to try again.
  void recover(const std::string& cause, double pause) {
    const bool again =
        last_arrival_ ? info_.live && options_.reconnect != Reconnect::never : options_.reconnect == Reconnect::always;
    if (!again) {
      ended_ = true;
      fail("{}: {}", name_, cause);
    }
    if (!lost_ && options_.note) options_.note(fmt::format("{}: {}; trying again", name_, cause));
    lost_ = true;
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, Seconds(pause), [this] { return cancelled_; });
  }

  Frame stamped(Frame frame) {
    const double now = steady_seconds();
    if (lost_ && last_arrival_) {
      frame.gap = now - *last_arrival_;
      // A new connection starts its clock afresh, and trackers and saved video need time to go on.
      time_offset_ = last_time_ + frame.gap - frame.time;
      if (options_.note) options_.note(fmt::format("{}: back after {:.1f} s", name_, frame.gap));
    }
    lost_ = false;
    last_arrival_ = now;
    frame.time += time_offset_;
    last_time_ = frame.time;
    if (info_.live) frame.utc = Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
    return frame;
  }

  const Location location_;
  const OpenOptions options_;
  const std::string name_;

  // Other threads look at these. The reader alone changes `info_` and `interrupt_`, so it reads them without the lock.
  mutable std::mutex mutex_;
  std::condition_variable woken_;
  bool cancelled_ = false;
  SourceInfo info_;
  std::shared_ptr<Interrupt> interrupt_ = std::make_shared<Interrupt>();

  std::unique_ptr<VideoDecoder> decoder_;
  FrameSelector selector_;
  std::int64_t frames_ = 0;
  bool gave_any_ = false;
  /// Of the frames that were left out since the last that was given.
  double gap_ = 0;
  std::optional<double> last_arrival_;
  double last_time_ = 0;
  double time_offset_ = 0;
  bool lost_ = false;
  bool ended_ = false;
};

}

std::shared_ptr<Source> live_source(const Location& location, const OpenOptions& options) {
  return std::make_shared<LiveSource>(location, options);
}

}
