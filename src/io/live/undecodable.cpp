#include "io/live/undecodable.hpp"

#include <algorithm>
#include <utility>

namespace skerry::io {

void UndecodableFrames::sent(const AVPacket& packet) {
  // More than a decoder's threads and its reordering hold together.
  constexpr std::size_t most_pending = 64;
  started_ = started_ || (packet.flags & AV_PKT_FLAG_KEY) != 0;
  pending_.push_back({packet.pts, started_ && (packet.flags & AV_PKT_FLAG_DISCARD) == 0});
  if (pending_.size() <= most_pending) return;
  count_ += pending_.front().counts ? 1 : 0;
  pending_.pop_front();
}

std::int64_t UndecodableFrames::received(std::int64_t pts, bool may_be_two_packets) {
  started_ = true;
  auto own = std::ranges::find(pending_, pts, &Packet::pts);
  if (own == pending_.end()) {
    --count_;
    return take();
  }
  own = pending_.erase(own);
  if (may_be_two_packets && own != pending_.end()) own->counts = false;
  if (pts == AV_NOPTS_VALUE) return take();
  // Frames come in the order of their times. But a packet that was sent later may be of a clock that has started anew.
  const std::int64_t last = last_pts_ == AV_NOPTS_VALUE ? pts : last_pts_;
  last_pts_ = pts;
  std::ptrdiff_t sent_earlier = own - pending_.begin();
  for (auto each = pending_.begin(); each != pending_.end(); --sent_earlier) {
    const bool overtaken = each->pts != AV_NOPTS_VALUE && each->pts < pts && (sent_earlier > 0 || each->pts > last);
    // Headers may have a packet of their own, with their frame's time.
    if (overtaken && each->counts && each->pts != last) ++count_;
    each = overtaken ? pending_.erase(each) : each + 1;
  }
  return take();
}

std::int64_t UndecodableFrames::drained() {
  count_ += std::ranges::count_if(pending_, [&](const Packet& packet) {
    return packet.counts && (packet.pts != last_pts_ || packet.pts == AV_NOPTS_VALUE);
  });
  pending_.clear();
  return take();
}

std::int64_t UndecodableFrames::take() { return count_ > 0 ? std::exchange(count_, 0) : 0; }

}
