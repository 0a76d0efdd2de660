#include "io/sources/video_reader.hpp"

#include <utility>

#include "core/fail.hpp"
#include "io/clips/packet_tap.hpp"

namespace skerry::io {
namespace {

/// A stream states its demand once it has seen the first frames. A reader that wants them all is spared the skipper.
constexpr std::int64_t frames_to_await_demand = 32;

}

VideoReader::VideoReader(std::string path, OpenOptions options, std::shared_ptr<const Interrupt> interrupt)
    : path_(std::move(path)),
      options_(std::move(options)),
      interrupt_(std::move(interrupt)),
      selector_(options_),
      decoder_(std::in_place, Location{.address = path_}, options_, interrupt_) {
  decoder_->feed(options_.packets);
  // Standard input cannot be opened again.
  if (path_ != "-") decoder_->add_skipper();
  set_demand({});
  if (!decoder_->clock_may_jump()) return;
  const double rate = decoder_->info().rate;
  const auto jumps = std::make_shared<ClockJumps>(true, path_ != "-" && decoder_->is_regular_file() ? path_ : "",
                                                  rate > 0 ? 1 / rate : 0);
  selector_.set_jump_test([jumps](double from, double to) { return jumps->is_jump(from, to); });
}

void VideoReader::set_demand(const Demand& demand) {
  selector_.set_demand(demand);
  forecast_due_ = true;
}

std::optional<Frame> VideoReader::read() {
  using Choice = FrameSelector::Choice;
  while (std::optional<Candidate> candidate = next()) {
    // The frames up to here were seen before the file was opened again.
    if (candidate->index < next_index_) continue;
    FrameSelector selector = selector_;
    const Choice choice = selector.next(candidate->time, candidate->key);
    if (choice == Choice::take && !candidate->pixels) {
      decode_again();
      continue;
    }
    selector_ = std::move(selector);
    next_index_ = candidate->index + 1;
    if (choice == Choice::end) break;
    const bool given = choice != Choice::leave_out;
    if (options_.packets)
      options_.packets->show({candidate->packet, {candidate->time}, candidate->pixels.get(), given});
    if (!given) continue;
    ++given_;
    Frame frame{.time = candidate->time};
    if (selector_.is_partial()) frame.index = candidate->index;
    if (choice == Choice::take) decoder_->import(std::move(candidate->pixels), frame);
    return frame;
  }
  if (!interrupt_->cancelled()) check_end();
  return std::nullopt;
}

std::optional<VideoReader::Candidate> VideoReader::next() {
  PacketSkipper* skipper = decoder_->skipper();
  if (skipper == nullptr) return next_decoded();
  if (selector_.needs_all_pixels() && next_index_ == frames_to_await_demand) skipper->give_up();
  if (synchronized_ && !skipper->has_given_up()) {
    if (std::exchange(forecast_due_, false) && !selector_.needs_all_pixels()) skipper->foresee(selector_);
    std::optional<Candidate> candidate = next_expected(*skipper);
    if (!skipper->lost() && (candidate || !skipper->has_given_up())) return candidate;
  }
  if (skipper->lost()) decode_again();
  return next_decoded();
}

/// Where the decoder belies the skipper, that gives up, and the frame is as the decoder gave it.
std::optional<VideoReader::Candidate> VideoReader::next_expected(PacketSkipper& skipper) {
  const std::optional<ExpectedFrame> expected = skipper.front();
  if (skipper.has_given_up()) return std::nullopt;
  std::optional<Candidate> candidate;
  if (expected && !skipper.pop()) {
    candidate = {expected->index, expected->time, expected->key, nullptr, expected->packet};
  } else {
    if (expected) decoder_->set_next_index(expected->index);
    candidate = next_decoded();
    const auto agree = [&] {
      if (!candidate || !expected) return !candidate && !expected;
      return candidate->pixels->pts == expected->pts && candidate->time == expected->time &&
             (candidate->key == expected->key || !selector_.keyframes());
    };
    if (!agree()) skipper.give_up();
  }
  // The restart point must not pass damage, even that of the first frames, or the next decoder would never meet it.
  if (decoder_->has_failed()) skipper.give_up();
  if (expected && expected->restartable && !skipper.has_given_up()) restart_point_ = expected;
  return candidate;
}

std::optional<VideoReader::Candidate> VideoReader::next_decoded() {
  std::optional<DecodedFrame> decoded = decoder_->decode();
  if (!decoded) return std::nullopt;
  PacketSkipper* skipper = decoder_->skipper();
  if (skipper != nullptr && !synchronized_) synchronized_ = skipper->synchronize(decoded->index, decoded->pixels->pts);
  // Opened again at a key frame, it must give that first.
  if (skipper == nullptr && restart_point_ && std::exchange(restart_point_, {})->time != decoded->time) {
    decode_again();
    return next_decoded();
  }
  return Candidate{decoded->index, decoded->time, decoded->key, std::move(decoded->pixels), decoded->packet};
}

void VideoReader::decode_again() {
  decoder_.emplace(Location{.address = path_}, options_, interrupt_);
  decoder_->feed(options_.packets, true);
  if (!restart_point_) return;
  decoder_->pass_over(restart_point_->packet);
  decoder_->set_next_index(restart_point_->index);
}

void VideoReader::check_end() const {
  const std::string& damage = decoder_->damage();
  if (damage.empty() && next_index_ == 0) fail("it holds no frame");
  if (next_index_ == 0) fail("it is damaged or cut short, or of a kind that FFmpeg cannot decode ({})", damage);
  if (!damage.empty()) fail("it is damaged ({}); {} frames could be read", damage, next_index_);
  if (given_ == 0) selector_.fail_empty();
}

}
