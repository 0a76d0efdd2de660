#include "io/sources/clock_jumps.hpp"

#include <cmath>
#include <utility>

#include "io/ffmpeg/demuxer.hpp"

namespace skerry::io {

bool clock_may_jump(const AVFormatContext& container, const AVStream& track) {
  // ASF has as few bits, but counts from the file's start.
  return track.pts_wrap_bits < 64 && std::string_view(container.iformat->name) != "asf";
}

ClockJumps::ClockJumps(bool may_jump, std::string path, double period)
    : limit_((may_jump ? longest_broadcast_pause : longest_pause) + (2 * period)), path_(std::move(path)) {}

bool ClockJumps::is_jump(double from, double to) {
  if (to - from <= limit_) return false;
  if (to - from > longest_pause || path_.empty()) return true;
  const double middle = (from + to) / 2;
  if (!answers_.contains(middle)) answers_[middle] = !sound_plays_at(middle);
  return answers_[middle];
}

/// Reads on until the sound passes this time, and says whether it did so without a jump of its own.
bool ClockJumps::sound_plays_at(double time) {
  if (!sound_) sound_ = std::make_shared<Demuxer>(Location{.address = path_});
  const AVStream* track = sound_->best_track(AVMEDIA_TYPE_AUDIO);
  if (track == nullptr) return false;
  sound_->select(*track);
  const PacketPtr packet(allocated(av_packet_alloc()));
  double before = -INFINITY;
  while (sound_->read(*packet)) {
    if (packet->dts == AV_NOPTS_VALUE) continue;
    const double now = static_cast<double>(packet->dts) * av_q2d(track->time_base);
    if (before < time && now >= time) return now - before <= longest_broadcast_pause;
    before = now;
  }
  return false;
}

}
