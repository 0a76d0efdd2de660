#include "io/sources/live_decoder.hpp"

#include <future>
#include <thread>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

/// Looking up a host's name cannot be interrupted, so the opening has a thread, which is left behind if it overstays.
std::unique_ptr<VideoDecoder> open_decoder(const Location& location, const OpenOptions& options,
                                           const std::shared_ptr<Interrupt>& interrupt) {
  std::packaged_task task([=] { return std::make_unique<VideoDecoder>(location, options, interrupt); });
  std::future<std::unique_ptr<VideoDecoder>> opened = task.get_future();
  std::thread thread(std::move(task));
  const auto ready_within = [&](double seconds) {
    return opened.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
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

}

LiveDecoder::LiveDecoder(const Location& location, const OpenOptions& options, std::shared_ptr<Interrupt> interrupt,
                         std::function<void(const std::string&)> on_loss)
    : timeout_(options.timeout),
      bears_losses_(options.reconnect != Reconnect::never),
      interrupt_(std::move(interrupt)),
      on_loss_(std::move(on_loss)) {
  Location retried = location;
  // The other half is for the segment after one that is given up.
  retried.retry_seconds = bears_losses_ ? timeout_ / 2 : 0;
  interrupt_->set_deadline(timeout_);
  try {
    decoder_ = open_decoder(retried, options, interrupt_);
  } catch (const FetchError&) {
    throw;
  } catch (const Error&) {
    if (interrupt_->due()) fail_silent();
    throw;
  }
  decoder_->feed(options.packets);
}

std::optional<DecodedFrame> LiveDecoder::next() {
  if (!timed_out_) interrupt_->set_deadline(timeout_);
  std::optional<DecodedFrame> frame = decoder_->decode();
  // Only a decoder that has been emptied shows which of its last packets were lost.
  for (; frame && interrupt_->cancelled(); frame = decoder_->decode()) undecodable_at_end_ += frame->undecodable;
  timed_out_ = interrupt_->due();
  Connection& connection = *decoder_->connection();
  const bool live = info().live;
  if (!frame) undecodable_at_end_ += connection.drained();
  if (interrupt_->cancelled()) return std::nullopt;

  const bool complete = live && !timed_out_ && connection.announced_end();
  for (const std::string& failure : connection.take_failures()) bear(failure, frame.has_value() || complete);
  gave_any_ |= frame.has_value();
  if (frame || complete) return frame;
  if (!failure_.empty()) throw Error(failure_);
  if (timed_out_) fail_silent();
  if (!live && !decoder_->damage().empty()) fail("it is damaged ({})", decoder_->damage());
  if (!live && !gave_any_) fail("it holds no frame");
  if (!live || decoder_->played_out()) return std::nullopt;
  fail("the connection was lost");
}

/// A recording goes on without a segment that it could not get, and fails at its end. A live source has a gap.
void LiveDecoder::bear(const std::string& failure, bool goes_on) {
  if (info().live && !bears_losses_) throw Error(failure);
  if (info().live && goes_on) {
    on_loss_(failure);
  } else if (failure_.empty()) {
    failure_ = failure;
  }
}

void LiveDecoder::fail_silent() const {
  if (undecodable_at_end_ == 0) fail("no frame came within {} s", timeout_);
  fail("no frame came within {} s, but for {} that could not be decoded", timeout_, undecodable_at_end_);
}

}
