// Counts the packets that gave no frame. A decoder does not always say so: it may hold a frame back for good, or leave
// out those that lack a reference. So frames are matched with packets by their timestamps.
#pragma once

#include <deque>

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

class UndecodableFrames {
 public:
  void sent(const AVPacket& packet);
  /// Gives how many have been found since the last frame. `may_be_two_packets` is for interlaced H.264, whose fields
  /// may come apart.
  std::int64_t received(std::int64_t pts, bool may_be_two_packets);
  /// The same, once the decoder has given all that it had.
  std::int64_t drained();

 private:
  struct Packet {
    std::int64_t pts;
    bool counts;
  };

  std::int64_t take();

  std::deque<Packet> pending_;
  /// What comes before the first key frame is no loss, but the usual way to join a stream.
  bool started_ = false;
  std::int64_t last_pts_ = AV_NOPTS_VALUE;
  /// Negative if frames have come that were already given up.
  std::int64_t count_ = 0;
};

}
