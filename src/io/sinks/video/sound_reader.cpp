#include "io/sinks/video/sound_reader.hpp"

#include <utility>

#include "core/fail.hpp"
#include "io/sinks/video/sound_format.hpp"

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
    if (packet->size == 0 || cut_out) continue;
    if (track_.codecpar->codec_id == AV_CODEC_ID_AAC) retime_aac(*packet);
    return packet;
  }
  return nullptr;
}

/// MPEG-TS has one timestamp for several packets, and FFmpeg counts on from it at the first recording's rate.
void SoundReader::retime_aac(AVPacket& packet) {
  constexpr int samples = 1024;
  const std::optional<SoundFormat> format = aac_format(packet);
  if (!format || packet.dts == AV_NOPTS_VALUE) return;
  const bool is_counted = packet.pos < 0;
  if (is_counted && aac_end_) packet.dts = *aac_end_;
  packet.duration = av_rescale_q(samples, {1, format->rate}, track_.time_base);
  aac_end_ = av_sat_add64(packet.dts, packet.duration);
}

double SoundReader::seconds_of(std::int64_t ticks) const {
  return static_cast<double>(ticks) * av_q2d(track_.time_base);
}

bool SoundReader::jumps_to(std::int64_t dts) const {
  return last_dts_ && (dts < *last_dts_ || seconds_of(dts) - seconds_of(last_end_) > pause_limit_);
}

SoundReader::Packet SoundReader::take() {
  // More than a lead-in, and than MPEG-TS has under one timestamp.
  constexpr std::size_t remembered = 64;
  if (taken_.size() == remembered) taken_.pop_front();
  const Packet& next = taken_.emplace_back(std::move(*peek()));
  pop();
  return {PacketPtr(allocated(av_packet_clone(next.data.get()))), next.time, next.previous_end, next.after_jump};
}

void SoundReader::step_back() {
  for (; !taken_.empty(); taken_.pop_back()) queue_.push_front(std::move(taken_.back()));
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
