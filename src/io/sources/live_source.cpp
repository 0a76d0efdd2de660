// A camera or a URL: it connects on the first read, times out, and reconnects with exponential backoff.
#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "core/fail.hpp"
#include "core/utc.hpp"
#include "io/clips/packet_tap.hpp"
#include "io/live/dropping_source.hpp"
#include "io/live/pacer.hpp"
#include "io/paths.hpp"
#include "io/sources/frame_selector.hpp"
#include "io/sources/live_decoder.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double first_pause = 0.1;
constexpr double longest_pause = 2;
/// A new connection to a live playlist starts three segments before its end, which may be this far before the last
/// frame.
constexpr double longest_replay = 30;

class LiveSource : public DroppingSource {
 public:
  LiveSource(Location location, OpenOptions options)
      : location_(std::move(location)),
        options_(std::move(options)),
        name_(location_.kind == Location::Kind::url ? without_passwords(location_.address) : location_.address),
        selector_(options_) {
    // Until it is known whether HTTP serves a file or a camera, no frame may be dropped.
    info_.live = !scheme_of(location_.address).starts_with("http");
    selector_.set_jump_test([this](double from, double to) {
      return decoder_->clock_may_jump() && to - from > waited_ + longest_broadcast_pause;
    });
  }

  SourceInfo info() const override {
    const std::scoped_lock lock(mutex_);
    SourceInfo info = info_;
    info.name = name_;
    return info;
  }

  std::optional<Frame> read() override {
    const std::unique_ptr<LiveSource, void (*)(LiveSource*)> reading(this,
                                                                     [](auto* self) { self->set_reading(false); });
    set_reading(true);
    while (std::optional<DecodedFrame> decoded = decode()) {
      Frame frame = stamped(decoded->time);
      const FrameSelector::Choice choice = selector_.next(frame.time, decoded->key);
      if (selector_.is_partial() || any_undecodable_) frame.index = frames_;
      ++frames_;
      gap_ += frame.gap;
      if (choice == FrameSelector::Choice::end) break;
      const bool given = choice != FrameSelector::Choice::leave_out;
      if (options_.packets)
        options_.packets->show({decoded->packet, {frame.time, frame.utc}, decoded->pixels.get(), given});
      if (!given) continue;
      gave_any_ = true;
      frame.gap = std::exchange(gap_, 0);
      frame.undecodable = undecodable_.exchange(0);
      naming(name_, [&] { decoder_->import(std::move(decoded->pixels), frame); });
      return frame;
    }
    ended_ = true;
    decoder_.reset();
    if (last_arrival_ && !cancelled() && !std::exchange(gave_any_, true))
      naming(name_, [&] { selector_.fail_empty(); });
    return std::nullopt;
  }

  void cancel() override {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    interrupt_->cancel();
    woken_.notify_all();
  }

  std::int64_t dropped_at_end() const override {
    // A read that has just been cancelled is still counting.
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, Seconds(0.3), [this] { return !reading_; });
    return undecodable_;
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
        refuse("{}: {}", name_, without_secrets_of(location_.address, error.what()));
      } catch (const Error& error) {
        cause = without_secrets_of(location_.address, error.what());
      }
      if (decoder_) count_undecodable(decoder_->undecodable_at_end());
      if (options_.packets) options_.packets->disconnect();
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

  void set_reading(bool reading) {
    const std::scoped_lock lock(mutex_);
    reading_ = reading;
    woken_.notify_all();
  }

  void sleep(double seconds) {
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, Seconds(seconds), [this] { return cancelled_; });
  }

  void note(const std::string& text) const {
    if (options_.note) options_.note(fmt::format("{}: {}", name_, text));
  }

  /// Throws if the source is lost, and gives nothing if it has ended in good order.
  std::optional<DecodedFrame> next_frame() {
    if (!decoder_ && (cancelled() || !connect())) return std::nullopt;
    std::optional<DecodedFrame> frame = decoder_->next();
    while (frame && is_replay(*frame)) frame = decoder_->next();
    if (frame) count_undecodable(frame->undecodable);
    return frame;
  }

  /// In a recording they are an error instead.
  void count_undecodable(std::int64_t count) {
    if (!info_.live || count == 0) return;
    frames_ += count;
    undecodable_ += count;
    any_undecodable_ = true;
  }

  bool is_replay(const DecodedFrame& frame) const {
    const double behind = last_time_ - time_offset_ - frame.time;
    return pacer_ && lost_ && last_arrival_ && behind > -1e-6 && behind < longest_replay;
  }

  /// False if a live playlist has ended meanwhile.
  bool connect() {
    {
      // An earlier opening that was left behind keeps the old one, which stays due.
      const std::scoped_lock lock(mutex_);
      interrupt_->cancel();
      if (!cancelled_) interrupt_ = std::make_shared<Interrupt>();
    }
    decoder_.emplace(location_, options_, interrupt_,
                     [this](const std::string& cause) { note(without_secrets_of(location_.address, cause)); });
    const bool segmented = decoder_->segmented();
    if (pacer_ && last_arrival_ && segmented && !decoder_->info().live) {
      note("it ended while it was lost");
      return false;
    }
    pacer_.reset();
    if (segmented && decoder_->info().live) pacer_.emplace(decoder_->info().rate);
    const std::scoped_lock lock(mutex_);
    info_ = selector_.applied_to(decoder_->info());
    return true;
  }

  /// Ends the source with an error, or else waits until it is time to try again.
  void recover(const std::string& cause, double pause) {
    const bool again =
        last_arrival_ ? info_.live && options_.reconnect != Reconnect::never : options_.reconnect == Reconnect::always;
    if (!again) {
      ended_ = true;
      fail("{}: {}", name_, cause);
    }
    if (options_.on_loss) options_.on_loss(cause);
    if (!std::exchange(lost_, true)) note(cause + "; trying again");
    sleep(pause);
  }

  /// A frame of this time, once its turn has come.
  Frame stamped(double time) {
    Frame frame;
    if (pacer_) {
      const Pacer::Turn turn = pacer_->next(time, steady_seconds());
      frame.gap = turn.gap;
      sleep(turn.due - steady_seconds());
    }
    // What FFmpeg had held back came before the wait.
    const double now = decoder_->timed_out() && last_arrival_ && !lost_ ? *last_arrival_ : steady_seconds();
    if (lost_ && last_arrival_) {
      frame.gap = now - *last_arrival_;
      // A new connection starts its clock afresh, and trackers and saved video need time to go on.
      time_offset_ = last_time_ + frame.gap - time;
      note(fmt::format("back after {:.1f} s", frame.gap));
    }
    lost_ = false;
    waited_ = now - last_arrival_.value_or(now);
    last_arrival_ = now;
    last_time_ = frame.time = time + time_offset_;
    const double ago = steady_seconds() - now;
    if (info_.live) frame.utc = utc_now() - ago;
    return frame;
  }

  const Location location_;
  const OpenOptions options_;
  const std::string name_;

  // Other threads look at these. The reader alone changes `info_` and `interrupt_`, so it reads them without the lock.
  mutable std::mutex mutex_;
  mutable std::condition_variable woken_;
  bool cancelled_ = false;
  bool reading_ = false;
  SourceInfo info_;
  std::shared_ptr<Interrupt> interrupt_ = std::make_shared<Interrupt>();
  /// Since the last frame that was given.
  std::atomic<std::int64_t> undecodable_ = 0;

  // Of the present connection.
  std::optional<LiveDecoder> decoder_;
  std::optional<Pacer> pacer_;

  FrameSelector selector_;
  std::int64_t frames_ = 0;
  bool any_undecodable_ = false;
  bool gave_any_ = false;
  /// Of the frames that were left out since the last that was given.
  double gap_ = 0;
  std::optional<double> last_arrival_;
  /// Between the last two arrivals.
  double waited_ = 0;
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
