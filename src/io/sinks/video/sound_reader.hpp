#pragma once

#include <deque>

#include "io/ffmpeg/demuxer.hpp"

namespace skerry::io {

/// Reads one sound track of a file ahead of its use. It mends missing and stray timestamps, and marks the jumps.
class SoundReader {
 public:
  struct Packet {
    /// Its `dts` is always set, and its `pts` only if the file gave it a sound one.
    PacketPtr data;
    /// Timestamps in seconds: its own, and that at which the packet before it ended.
    double time = 0;
    double previous_end = 0;
    bool after_jump = false;
  };

  /// A step forward of more than `pause_limit` is a jump, as is any step back.
  SoundReader(const std::string& path, int track, double pause_limit);

  const AVStream& track() const { return track_; }
  /// The packet that is so many after the next, or null.
  Packet* peek(std::size_t ahead = 0);
  void pop() { queue_.pop_front(); }
  /// Pops the next packet for use, and remembers the last few.
  Packet take();
  /// Puts those back, for a segment's decoder to settle on.
  void step_back();

 private:
  PacketPtr read();
  void retime_aac(AVPacket& packet);
  bool jumps_to(std::int64_t dts) const;
  double seconds_of(std::int64_t ticks) const;

  Demuxer demuxer_;
  const AVStream& track_;
  double pause_limit_;
  std::deque<Packet> queue_;
  std::deque<Packet> taken_;
  /// The packet after those in the queue.
  PacketPtr following_;
  std::optional<std::int64_t> aac_end_;
  /// Of the last that went into the queue.
  std::optional<std::int64_t> last_dts_;
  std::int64_t last_end_ = 0;
};

}
