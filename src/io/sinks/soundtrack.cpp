#include "io/sinks/soundtrack.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "core/fail.hpp"

extern "C" {
#include <libswresample/swresample.h>
}

namespace skerry::io {
namespace {

constexpr std::string_view cannot_keep = "cannot keep the source's sound";
constexpr int aac_rate = 48000;

}

Soundtrack::Soundtrack(Demuxer& source, AVStream& track, double origin, Mp4Muxer& muxer)
    : source_(source),
      from_(track),
      muxer_(muxer),
      to_(muxer.add_track({1, track.codecpar->sample_rate})),
      origin_(std::llround(origin / av_q2d(track.time_base))) {
  source.select(track);
  has_next_ = source.read(*next_);
  av_dict_copy(&to_.metadata, track.metadata, 0);
  if (!Mp4Muxer::accepts(track.codecpar->codec_id)) {
    start_encoder();
    return;
  }
  check(avcodec_parameters_copy(to_.codecpar, track.codecpar), cannot_keep);
  to_.codecpar->codec_tag = 0;
}

void Soundtrack::start_encoder() {
  const AVCodec* decoder = avcodec_find_decoder(from_.codecpar->codec_id);
  decoder_.reset(allocated(avcodec_alloc_context3(decoder)));
  check(avcodec_parameters_to_context(decoder_.get(), from_.codecpar), cannot_keep);
  decoder_->pkt_timebase = from_.time_base;
  check(avcodec_open2(decoder_.get(), decoder, nullptr), cannot_keep);

  const AVCodec* encoder = avcodec_find_encoder(AV_CODEC_ID_AAC);
  encoder_.reset(allocated(avcodec_alloc_context3(encoder)));
  av_channel_layout_default(&encoder_->ch_layout, decoder_->ch_layout.nb_channels == 1 ? 1 : 2);
  encoder_->sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder_->sample_rate = aac_rate;
  encoder_->time_base = to_.time_base = {1, aac_rate};
  encoder_->bit_rate = 96'000 * encoder_->ch_layout.nb_channels;
  encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  check(avcodec_open2(encoder_.get(), encoder, nullptr), cannot_keep);
  check(avcodec_parameters_from_context(to_.codecpar, encoder_.get()), cannot_keep);
}

void Soundtrack::write_until(double seconds) {
  for (; has_next_; has_next_ = source_.read(*next_)) {
    if (next_->dts != AV_NOPTS_VALUE && static_cast<double>(next_->dts - origin_) * av_q2d(from_.time_base) >= seconds)
      return;
    if (encoder_) {
      decode(next_.get());
    } else {
      copy(*next_);
    }
  }
}

void Soundtrack::copy(AVPacket& packet) {
  // MP4 refuses a packet without a time or out of order, which a damaged source may have.
  if (packet.dts == AV_NOPTS_VALUE || (last_dts_ != AV_NOPTS_VALUE && packet.dts <= last_dts_)) return;
  last_dts_ = packet.dts;
  packet.pts = packet.dts -= origin_;
  muxer_.write(packet, from_.time_base, to_);
}

void Soundtrack::decode(const AVPacket* packet) {
  // Sound that cannot be decoded is left out, as a player does.
  if (avcodec_send_packet(decoder_.get(), packet) < 0) return;
  const FramePtr frame(allocated(av_frame_alloc()));
  while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) {
    if (!resampler_) {
      SwrContext* resampler = nullptr;
      check(swr_alloc_set_opts2(&resampler, &encoder_->ch_layout, encoder_->sample_fmt, aac_rate, &frame->ch_layout,
                                static_cast<AVSampleFormat>(frame->format), frame->sample_rate, 0, nullptr),
            cannot_keep);
      resampler_.reset(resampler, [](SwrContext* context) { swr_free(&context); });
      check(swr_init(resampler), cannot_keep);
      first_.reset(allocated(av_frame_clone(frame.get())));
      const std::int64_t start = frame->best_effort_timestamp;
      next_sample_ = start == AV_NOPTS_VALUE ? 0 : av_rescale_q(start - origin_, from_.time_base, encoder_->time_base);
    }
    if (frame->format != first_->format || frame->sample_rate != first_->sample_rate ||
        frame->ch_layout.nb_channels != first_->ch_layout.nb_channels)
      fail("{}: its format changes on the way; convert the source with ffmpeg first", cannot_keep);
    check(swr_convert(resampler_.get(), nullptr, 0, const_cast<const std::uint8_t**>(frame->extended_data),
                      frame->nb_samples),
          cannot_keep);
    encode_buffered(false);
  }
}

/// The resampler keeps what it was given, and AAC takes it in frames of one length.
void Soundtrack::encode_buffered(bool last) {
  // The filter holds some samples back.
  while (last || swr_get_delay(resampler_.get(), aac_rate) >= 2 * encoder_->frame_size) {
    const FramePtr frame(allocated(av_frame_alloc()));
    frame->format = encoder_->sample_fmt;
    frame->nb_samples = encoder_->frame_size;
    check(av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout), cannot_keep);
    check(av_frame_get_buffer(frame.get(), 0), cannot_keep);
    // No input at all would mean the end, and an input of no samples does not.
    std::array<const std::uint8_t*, AV_NUM_DATA_POINTERS * 8> no_samples{};
    frame->nb_samples =
        check(swr_convert(resampler_.get(), frame->data, frame->nb_samples, last ? nullptr : no_samples.data(), 0),
              cannot_keep);
    if (frame->nb_samples == 0) return;
    frame->pts = std::exchange(next_sample_, next_sample_ + frame->nb_samples);
    encode(frame.get());
    if (frame->nb_samples < encoder_->frame_size) return;
  }
}

void Soundtrack::encode(const AVFrame* frame) {
  check(avcodec_send_frame(encoder_.get(), frame), cannot_keep);
  const PacketPtr packet(allocated(av_packet_alloc()));
  while (avcodec_receive_packet(encoder_.get(), packet.get()) >= 0) muxer_.write(*packet, encoder_->time_base, to_);
}

void Soundtrack::finish() {
  if (!encoder_) return;
  decode(nullptr);
  if (resampler_) encode_buffered(true);
  encode(nullptr);
}

}
