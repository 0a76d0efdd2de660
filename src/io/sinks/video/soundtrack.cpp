#include "io/sinks/video/soundtrack.hpp"

#include <cmath>
#include <cstring>

#include "io/sinks/video/timeline.hpp"

namespace skerry::io {

Soundtrack::Soundtrack(std::unique_ptr<SoundReader> reader, const VideoFormat& format, Muxer& muxer, double offset)
    : reader_(std::move(reader)),
      muxer_(muxer),
      to_(muxer.add_track({1, reader_->track().codecpar->sample_rate})),
      offset_(offset) {
  const AVStream& from = reader_->track();
  to_.disposition = from.disposition;
  // Other entries, such as the length, may hold no longer.
  for (const char* key : {"language", "title", "handler_name"})
    if (const AVDictionaryEntry* entry = av_dict_get(from.metadata, key, nullptr, 0))
      av_dict_set(&to_.metadata, key, entry->value, 0);
  if (!format.holds(*from.codecpar) || !start_copy()) converter_.emplace(from, format.sound, muxer, to_);
}

/// False if the packets cannot be described.
bool Soundtrack::start_copy() {
  AVCodecParameters& codec = *to_.codecpar;
  check(avcodec_parameters_copy(&codec, reader_->track().codecpar), cannot_keep);
  codec.codec_tag = 0;
  if (codec.codec_id != AV_CODEC_ID_AAC || codec.extradata_size > 0) return true;

  // AAC from MPEG-TS describes itself in each packet. The muxer would learn that too late for the header of an
  // unfinished file or a pipe.
  AVBSFContext* filter = nullptr;
  check(av_bsf_alloc(av_bsf_get_by_name("aac_adtstoasc"), &filter), cannot_keep);
  adts_filter_.reset(filter);
  check(avcodec_parameters_copy(filter->par_in, &codec), cannot_keep);
  check(av_bsf_init(filter), cannot_keep);
  const PacketPtr first(allocated(av_packet_clone(reader_->peek()->data.get())));
  if (!strip_adts(*first)) return false;
  std::size_t size = 0;
  const std::uint8_t* header = av_packet_get_side_data(first.get(), AV_PKT_DATA_NEW_EXTRADATA, &size);
  if (header == nullptr) return false;
  av_free(codec.extradata);
  codec.extradata = static_cast<std::uint8_t*>(allocated(av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE)));
  codec.extradata_size = static_cast<int>(size);
  std::memcpy(codec.extradata, header, size);
  return true;
}

/// False for a damaged packet.
bool Soundtrack::strip_adts(AVPacket& packet) {
  return av_bsf_send_packet(adts_filter_.get(), &packet) >= 0 &&
         av_bsf_receive_packet(adts_filter_.get(), &packet) >= 0;
}

std::optional<double> Soundtrack::due(double until, double offset) {
  const SoundReader::Packet* next = reader_->peek();
  if (next == nullptr) return std::nullopt;
  const double position = next->time + (next->after_jump ? offset : offset_);
  if (position >= until) return std::nullopt;
  if (!next->after_jump) return position;
  const double end = next->previous_end + offset_;
  // A short step back that the video has not followed by now is the sound's alone.
  constexpr double short_step = 1;
  if (position < end - short_step) return std::nullopt;
  if (offset == offset_ && (position < end ? until < end + short_step : std::isinf(until))) return std::nullopt;
  return position;
}

void Soundtrack::write_next(double offset) {
  const SoundReader::Packet next = std::move(*reader_->peek());
  reader_->pop();
  if (next.after_jump) offset_ = offset;
  AVPacket& packet = *next.data;
  const AVRational time_base = reader_->track().time_base;
  const std::int64_t dts = av_sat_add64(packet.dts, std::llround(offset_ / av_q2d(time_base)));
  if (converter_) {
    packet.pts = packet.dts = packet.pts == AV_NOPTS_VALUE ? AV_NOPTS_VALUE : dts;
    return converter_->write(&packet);
  }
  const std::int64_t written_dts = av_rescale_q(dts, time_base, to_.time_base);
  if (last_dts_ && written_dts <= *last_dts_) return;
  if (adts_filter_ && !strip_adts(packet)) return;
  last_dts_ = written_dts;
  packet.pts = packet.dts = dts;
  muxer_.write(packet, time_base, to_);
}

Soundtrack::Outlook Soundtrack::outlook() {
  // Timestamps that stand still must not bring the whole track into memory.
  constexpr std::size_t most_packets = 100'000;
  for (std::size_t i = 0; i < most_packets; ++i) {
    const SoundReader::Packet* packet = reader_->peek(i);
    if (packet == nullptr) break;
    if (packet->after_jump) return {.end = packet->previous_end + offset_, .restart = packet->time};
    if (packet->time - reader_->peek()->time > longest_broadcast_pause) return {.goes_on = true};
  }
  return {};
}

void Soundtrack::finish() {
  if (converter_) converter_->finish();
}

}
