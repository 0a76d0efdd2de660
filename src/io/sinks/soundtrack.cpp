#include "io/sinks/soundtrack.hpp"

#include <array>
#include <cmath>
#include <utility>
#include <vector>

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
      origin_(ticks_of(origin)) {
  source.select(track);
  has_next_ = source.read(*next_);
  av_dict_copy(&to_.metadata, track.metadata, 0);
  if (!Mp4Muxer::accepts(*track.codecpar)) {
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

std::int64_t Soundtrack::ticks_of(double seconds) const { return std::llround(seconds / av_q2d(from_.time_base)); }

void Soundtrack::skip_to_origin() {
  // A decoder needs a packet or two to settle. They get negative times, so that the MP4's edit list hides them.
  constexpr double lead_in_seconds = 0.08;
  const std::int64_t first = origin_ - ticks_of(lead_in_seconds);
  while (has_next_ && (next_->dts == AV_NOPTS_VALUE || next_->dts + next_->duration <= first))
    has_next_ = source_.read(*next_);
}

void Soundtrack::write_until(double seconds, double origin) {
  for (; has_next_; has_next_ = source_.read(*next_)) {
    AVPacket& packet = *next_;
    if (packet.dts == AV_NOPTS_VALUE) {
      // MP4 refuses a packet without a time.
      if (encoder_) decode(&packet);
      continue;
    }
    if (last_dts_ && packet.dts - origin_ < *last_dts_ - ticks_of(seam_seconds)) {
      // One such packet may be damage.
      if (!std::exchange(went_back_, true)) continue;
      if (ticks_of(origin) == origin_) return;
      origin_ = ticks_of(origin);
    }
    const std::int64_t dts = packet.dts - origin_;
    if (static_cast<double>(dts) * av_q2d(from_.time_base) >= seconds) return;
    const bool in_order = !last_dts_ || dts > *last_dts_;
    if (in_order) last_dts_ = dts;
    went_back_ = false;
    packet.pts = packet.dts = dts;
    if (encoder_) {
      decode(&packet);
    } else if (in_order) {
      muxer_.write(packet, from_.time_base, to_);
    }
  }
}

void Soundtrack::decode(const AVPacket* packet) {
  // Sound that cannot be decoded is left out, as a player does.
  if (avcodec_send_packet(decoder_.get(), packet) < 0) return;
  const FramePtr frame(allocated(av_frame_alloc()));
  while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) resample(*frame);
}

void Soundtrack::start_resampler(const AVFrame& frame) {
  first_.reset(allocated(av_frame_clone(&frame)));
  SwrContext* resampler = nullptr;
  check(swr_alloc_set_opts2(&resampler, &encoder_->ch_layout, encoder_->sample_fmt, aac_rate, &first_->ch_layout,
                            static_cast<AVSampleFormat>(frame.format), frame.sample_rate, 0, nullptr),
        cannot_keep);
  resampler_.reset(resampler, [](SwrContext* context) { swr_free(&context); });
  if (swr_init(resampler) >= 0) return;
  // Of many channels with no known places, such as a recorder's microphones, the first two are left and right.
  const int channels = frame.ch_layout.nb_channels;
  std::vector<double> weights((2 * channels) + 2);
  weights[0] = weights[channels + 1] = 1;
  check(swr_set_matrix(resampler, weights.data(), channels), cannot_keep);
  check(swr_init(resampler), cannot_keep);
}

void Soundtrack::resample(const AVFrame& frame) {
  const bool first = !resampler_;
  if (first || frame.format != first_->format || frame.sample_rate != first_->sample_rate ||
      av_channel_layout_compare(&frame.ch_layout, &first_->ch_layout) != 0)
    start_resampler(frame);
  if (frame.pts != AV_NOPTS_VALUE) {
    // Samples follow one another, unless a gap or an overlap would put them out of step with the video.
    constexpr int slack = aac_rate / 10;
    const std::int64_t gap = av_rescale_q(frame.pts, from_.time_base, encoder_->time_base) - next_sample_ -
                             swr_get_delay(resampler_.get(), aac_rate);
    if (first || gap > slack) {
      next_sample_ += gap;
    } else if (gap < -slack) {
      return;
    }
  }
  check(swr_convert(resampler_.get(), nullptr, 0, const_cast<const std::uint8_t**>(frame.extended_data),
                    frame.nb_samples),
        cannot_keep);
  encode_buffered(false);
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
