// A camera or a URL: it connects on the first read, times out, and reconnects with exponential backoff.
#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "core/fail.hpp"
#include "io/live/dropping_source.hpp"
#include "io/live/pacer.hpp"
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
/// A new connection to a live playlist starts three segments before its end, which may be this far before the last
/// frame.
constexpr double longest_replay = 30;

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

class LiveSource : public DroppingSource {
 public:
  LiveSource(Location location, OpenOptions options)
      : location_(std::move(location)),
        options_(std::move(options)),
        name_(location_.kind == Location::Kind::url ? without_passwords(location_.address) : location_.address),
        selector_(options_) {
    // The other half is for the segment after one that is given up.
    location_.retry_seconds = options_.reconnect == Reconnect::never ? 0 : options_.timeout / 2;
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
      if (choice == FrameSelector::Choice::leave_out) continue;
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

  [[noreturn]] void fail_silent() const {
    const std::string spoilt =
        undecodable_ > 0 ? fmt::format(", but for {} that could not be decoded", undecodable_.load()) : "";
    fail("no frame came within {} s{}", options_.timeout, spoilt);
  }

  /// Throws if the source is lost, and gives nothing if it has ended in good order.
  std::optional<DecodedFrame> next_frame() {
    if (!decoder_ && (cancelled() || !connect())) return std::nullopt;
    // When the time is up, FFmpeg still gives what it had held back.
    if (!timed_out_) interrupt_->set_deadline(options_.timeout);
    std::optional<DecodedFrame> frame = receive();
    while (frame && (cancelled() || is_replay(*frame))) frame = receive();
    timed_out_ = interrupt_->due();
    const bool complete = info_.live && !timed_out_ && decoder_->connection()->announced_end();
    for (const std::string& failure : decoder_->connection()->take_failures())
      bear(failure, frame.has_value() || complete);
    if (frame || complete) return frame;
    if (!failure_.empty()) throw Error(failure_);
    if (timed_out_) fail_silent();
    if (!info_.live && !decoder_->damage().empty()) fail("it is damaged ({})", decoder_->damage());
    if (!info_.live || decoder_->played_out()) return std::nullopt;
    fail("the connection was lost");
  }

  /// The decoder's next frame. It counts those that were lost on the way, which in a file are an error instead.
  std::optional<DecodedFrame> receive() {
    std::optional<DecodedFrame> frame = decoder_->decode();
    if (!info_.live) return frame;
    Connection& connection = *decoder_->connection();
    if (frame) {
      connection.received(*frame->pixels);
    } else {
      connection.undecodable().drained();
    }
    const std::int64_t lost = connection.undecodable().take();
    frames_ += lost;
    undecodable_ += lost;
    any_undecodable_ = any_undecodable_ || lost > 0;
    return frame;
  }

  bool is_replay(const DecodedFrame& frame) const {
    const double behind = last_time_ - time_offset_ - frame.time;
    return pacer_ && lost_ && last_arrival_ && behind > -1e-6 && behind < longest_replay;
  }

  /// A file goes on without a segment that it could not get, and fails at its end. A live source has a gap.
  void bear(const std::string& failure, bool goes_on) {
    if (info_.live && options_.reconnect == Reconnect::never) throw Error(failure);
    if (info_.live && goes_on) {
      note(without_secrets_of(location_.address, failure));
    } else if (failure_.empty()) {
      failure_ = failure;
    }
  }

  /// False if a live playlist has ended meanwhile.
  bool connect() {
    {
      // An earlier opening that was left behind keeps the old one, which stays due.
      const std::scoped_lock lock(mutex_);
      interrupt_->cancel();
      if (!cancelled_) interrupt_ = std::make_shared<Interrupt>();
    }
    timed_out_ = false;
    failure_.clear();
    interrupt_->set_deadline(options_.timeout);
    try {
      decoder_ = open_decoder(location_, options_, interrupt_);
    } catch (const FetchError&) {
      throw;
    } catch (const Error&) {
      if (interrupt_->due()) fail_silent();
      throw;
    }
    const bool segmented = decoder_->connection()->segmented();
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
    const double now = timed_out_ && last_arrival_ && !lost_ ? *last_arrival_ : steady_seconds();
    if (lost_ && last_arrival_) {
      frame.gap = now - *last_arrival_;
      // A new connection starts its clock afresh, and trackers and saved video need time to go on.
      time_offset_ = last_time_ + frame.gap - time;
      note(fmt::format("back after {:.1f} s", frame.gap));
    }
    lost_ = false;
    last_arrival_ = now;
    last_time_ = frame.time = time + time_offset_;
    const double ago = steady_seconds() - now;
    if (info_.live) frame.utc = Seconds(std::chrono::system_clock::now().time_since_epoch()).count() - ago;
    return frame;
  }

  Location location_;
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
  std::unique_ptr<VideoDecoder> decoder_;
  std::optional<Pacer> pacer_;
  bool timed_out_ = false;
  std::string failure_;

  FrameSelector selector_;
  std::int64_t frames_ = 0;
  bool any_undecodable_ = false;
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
