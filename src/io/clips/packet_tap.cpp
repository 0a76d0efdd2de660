#include "io/clips/packet_tap.hpp"

#include <algorithm>

#include "io/ffmpeg/packet_inspector.hpp"

namespace skerry {
namespace {

/// Twice what `PacketSkipper` may read ahead.
constexpr std::size_t most_waiting_bytes = std::size_t{128} << 20;
constexpr std::size_t most_waiting = 100'000;

}

void PacketTap::connect(const AVStream& track, double rate, bool clock_may_jump) {
  const std::scoped_lock lock(mutex_);
  flush();
  const double period = 1 / (rate > 0 ? rate : io::default_rate);
  if (!timeline_)
    timeline_.emplace(io::Timeline::Options{.period = period}, io::ClockJumps(clock_may_jump, "", period));
  track_ = std::make_shared<io::CodedTrack>(track, period);
  connected_ = true;
  tick_ = av_q2d(track.time_base);
  next_number_ = 0;
}

void PacketTap::add(const AVPacket& packet, std::int64_t number) {
  const std::scoped_lock lock(mutex_);
  if (!connected_ || number < next_number_ || packet.size == 0) return;
  next_number_ = number + 1;
  // A camera is mostly joined between two key frames.
  if (!previous_ && waiting_.empty() && (packet.flags & AV_PKT_FLAG_KEY) == 0) return;
  waiting_.push_back({number, io::copy_of(packet)});
  waiting_bytes_ += packet.size;
  // None of these can be decoded.
  if (waiting_bytes_ > most_waiting_bytes || waiting_.size() > most_waiting) flush();
}

void PacketTap::show(const Shown& frame) {
  const std::scoped_lock lock(mutex_);
  if (!connected_) return;
  const double position = timeline_->advance(frame.stamp, timeline_->step_to(frame.stamp, nullptr));
  if (frame.given) {
    if (given_.size() == most_waiting) given_.pop_front();
    given_.push_back({frame.stamp.time, position});
    for (const auto& ring : rings_) ring->expect(position);
  }
  const auto packet = std::ranges::lower_bound(waiting_, frame.packet, {}, &Waiting::number);
  if (packet == waiting_.end() || packet->number != frame.packet || packet->position) return;
  packet->position = shown_position_ = position;
  if (frame.pixels != nullptr) packet->size = {frame.pixels->width, frame.pixels->height};
  shown_pts_ = packet->data->pts;
  ++waiting_shown_;
  // One that more frames have overtaken gives none of its own: it is a second field, say, or is damaged.
  const int may_overtake = track_->codec().video_delay == 0 ? 0 : io::most_reordered;
  while (!waiting_.empty() && (waiting_.front().position || waiting_shown_ > may_overtake)) pass_on_first();
}

void PacketTap::disconnect() {
  const std::scoped_lock lock(mutex_);
  flush();
  connected_ = false;
}

/// Passes on the frames that were shown, with those that they need, and those that come between these.
void PacketTap::flush() {
  const auto fills_in = [&](const Waiting& packet) {
    return previous_ && position_by_timestamp(packet).value_or(INFINITY) < highest_;
  };
  while (!waiting_.empty() && (waiting_shown_ > 0 || fills_in(waiting_.front()))) pass_on_first();
  waiting_.clear();
  waiting_bytes_ = 0;
  shown_pts_ = AV_NOPTS_VALUE;
  previous_.reset();
}

std::optional<double> PacketTap::position_by_timestamp(const Waiting& packet) const {
  if (packet.data->pts == AV_NOPTS_VALUE || shown_pts_ == AV_NOPTS_VALUE) return std::nullopt;
  const double ahead = (static_cast<double>(packet.data->pts) - static_cast<double>(shown_pts_)) * tick_;
  if (std::abs(ahead) > io::longest_broadcast_pause) return std::nullopt;
  return shown_position_ + ahead;
}

double PacketTap::guess_position(const Waiting& packet) const {
  if (const std::optional<double> stated = position_by_timestamp(packet)) return *stated;
  if (previous_) return *previous_ + (track_->period() / 2);
  const auto shown = std::ranges::find_if(waiting_, [](const Waiting& each) { return each.position.has_value(); });
  return shown->position.value_or(0) - (static_cast<double>(shown->number - packet.number) * track_->period());
}

void PacketTap::pass_on_first() {
  const Waiting first = waiting_.front();
  io::TimedPacket packet{.data = first.data, .position = first.position ? *first.position : guess_position(first)};
  waiting_.pop_front();
  waiting_bytes_ -= first.data->size;
  if (first.position) --waiting_shown_;

  if (packet.is_key())
    if (auto changed = track_->changed_by(*first.data, first.size)) track_ = std::move(changed);
  if (!first.position && io::is_intra_only(track_->codec().codec_id)) return;
  // A live playlist that is opened again repeats its last seconds.
  if (!previous_ && (!packet.is_key() || packet.position <= highest_)) return;
  packet.track = track_;
  packet.after_gap = !previous_;
  previous_ = packet.position;
  highest_ = std::max(highest_, packet.position);
  for (const auto& ring : rings_) ring->add(packet);
}

std::shared_ptr<const io::CodedTrack> PacketTap::track() const {
  const std::scoped_lock lock(mutex_);
  return track_;
}

double PacketTap::position_of(double time) {
  const std::scoped_lock lock(mutex_);
  // Those before it were dropped, or have failed.
  if (const auto frame = std::ranges::find(given_, time, &Given::time); frame != given_.end()) {
    judged_ = frame->position;
    given_.erase(given_.begin(), frame + 1);
  }
  return judged_;
}

}
