#include "io/sinks/video/soundtrack.hpp"

#include <cmath>
#include <cstring>

#include "io/sources/clock_jumps.hpp"

namespace skerry::io {

Soundtrack::Soundtrack(SoundReader& reader, const VideoFormat& format, Muxer& muxer, double offset)
    : reader_(&reader),
      muxer_(muxer),
      to_(muxer.add_track({1, reader_->track().codecpar->sample_rate})),
      offset_(offset) {
  const AVStream& from = reader_->track();
  to_.disposition = from.disposition;
  // Other entries, such as the length, may hold no longer.
  for (const char* key : {"language", "title", "handler_name"})
    if (const AVDictionaryEntry* entry = av_dict_get(from.metadata, key, nullptr, 0))
      av_dict_set(&to_.metadata, key, entry->value, 0);
  if (format.holds(*from.codecpar) && start_copy()) return;
  start_converter(format.sound, {.rate = 48000, .channels = from.codecpar->ch_layout.nb_channels == 1 ? 1 : 2});
  converter_->describe(to_);
}

void Soundtrack::start_converter(const SoundCodec& codec, SoundFormat format) {
  converter_.emplace(reader_->track(), codec, format, std::bind_front(&Soundtrack::put, this));
}

/// A track of AAC has one header, so from a recording of another format on, the sound is converted to the first's.
/// The other codecs that can change describe themselves in each packet.
void Soundtrack::convert_if_changed(const AVPacket& packet) {
  const AVCodecParameters& track = *to_.codecpar;
  if (converter_ || track.codec_id != AV_CODEC_ID_AAC) return;
  const std::optional<SoundFormat> stated = aac_format(track.extradata, track.extradata_size);
  const std::optional<SoundFormat> own = aac_format(packet);
  if (stated && own && own != stated) start_converter(aac, *stated);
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
  // A step back by more than this is one that the video must make too.
  constexpr double short_step = 1;
  const double end = next->previous_end + offset_;
  if (position < end - short_step) return std::nullopt;
  const bool video_has_jumped = offset != offset_;
  // The step was the sound's alone if the video has gone on past it. Sound that leaps past the last frame is left out.
  const bool video_has_passed = position < end ? until >= end + short_step : std::isfinite(until);
  return video_has_jumped || video_has_passed ? std::optional(position) : std::nullopt;
}

void Soundtrack::write_next(double offset) {
  const SoundReader::Packet next = reader_->take();
  if (next.after_jump) offset_ = offset;
  AVPacket& packet = *next.data;
  const AVRational time_base = reader_->track().time_base;
  const std::int64_t dts = av_sat_add64(packet.dts, std::llround(offset_ / av_q2d(time_base)));
  convert_if_changed(packet);
  if (converter_) {
    packet.pts = packet.dts = packet.pts == AV_NOPTS_VALUE ? AV_NOPTS_VALUE : dts;
    converter_->write(&packet);
  } else if (!adts_filter_ || strip_adts(packet)) {
    packet.pts = packet.dts = dts;
    put(packet, time_base);
  }
}

/// Leaves out a packet that would go back in time.
void Soundtrack::put(AVPacket& packet, AVRational time_base) {
  const std::int64_t dts = av_rescale_q(packet.dts, time_base, to_.time_base);
  if (last_dts_ && dts <= *last_dts_) return;
  last_dts_ = dts;
  muxer_.write(packet, time_base, to_);
}

std::optional<Soundtrack::Jump> Soundtrack::next_jump() {
  // Timestamps that stand still must not bring the whole track into memory.
  constexpr std::size_t most_packets = 100'000;
  for (std::size_t i = 0; i < most_packets; ++i) {
    const SoundReader::Packet* packet = reader_->peek(i);
    if (packet == nullptr) break;
    if (packet->after_jump) return Jump{.end = packet->previous_end + offset_, .restart = packet->time};
    if (packet->time - reader_->peek()->time > longest_broadcast_pause) break;
  }
  return std::nullopt;
}

void Soundtrack::finish() {
  if (converter_) converter_->finish();
}

}
