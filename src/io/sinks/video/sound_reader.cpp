#include "io/sinks/video/sound_reader.hpp"

#include <utility>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

const AVStream& track_of(const Demuxer& demuxer, int index) {
  if (std::cmp_greater_equal(index, demuxer.context().nb_streams)) fail("it changed while it was being read");
  return *demuxer.context().streams[index];
}

}

SoundReader::SoundReader(const std::string& path, int track, double pause_limit)
    : demuxer_(Location{.address = path}), track_(track_of(demuxer_, track)), pause_limit_(pause_limit) {
  demuxer_.select(track_);
  following_ = read();
}

PacketPtr SoundReader::read() {
  PacketPtr packet(allocated(av_packet_alloc()));
  while (demuxer_.read(*packet)) {
    // An edit list hides these. Those before its start let the decoder settle.
    const bool cut_out = (packet->flags & AV_PKT_FLAG_DISCARD) != 0 && last_dts_ && packet->dts >= 0;
    if (packet->size > 0 && !cut_out) return packet;
  }
  return nullptr;
}

double SoundReader::seconds_of(std::int64_t ticks) const {
  return static_cast<double>(ticks) * av_q2d(track_.time_base);
}

bool SoundReader::jumps_to(std::int64_t dts) const {
  return last_dts_ && (dts < *last_dts_ || seconds_of(dts) - seconds_of(last_end_) > pause_limit_);
}

SoundReader::Packet* SoundReader::peek(std::size_t ahead) {
  while (queue_.size() <= ahead && following_) {
    PacketPtr packet = std::exchange(following_, read());
    const bool goes_on = last_dts_ && following_ && !jumps_to(following_->dts);
    const bool stray = goes_on && (packet->dts < *last_dts_ || packet->dts > following_->dts);
    packet->pts = stray ? AV_NOPTS_VALUE : packet->dts;
    if (packet->pts == AV_NOPTS_VALUE) packet->dts = last_end_;
    const std::int64_t dts = packet->dts;
    const std::int64_t end = av_sat_add64(dts, packet->duration);
    queue_.push_back({std::move(packet), seconds_of(dts), seconds_of(last_end_), jumps_to(dts)});
    last_dts_ = dts;
    last_end_ = end;
  }
  return ahead < queue_.size() ? &queue_[ahead] : nullptr;
}

}
