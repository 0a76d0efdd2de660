#include "io/sinks/video/sound_converter.hpp"

#include <array>
#include <utility>
#include <vector>

#include "core/fail.hpp"

extern "C" {
#include <libswresample/swresample.h>
}

namespace skerry::io {

SoundConverter::SoundConverter(const AVStream& from, const SoundCodec& codec, SoundFormat format, Output output)
    : output_(std::move(output)) {
  const AVCodec* decoder = avcodec_find_decoder(from.codecpar->codec_id);
  decoder_.reset(allocated(avcodec_alloc_context3(decoder)));
  check(avcodec_parameters_to_context(decoder_.get(), from.codecpar), cannot_keep);
  decoder_->pkt_timebase = from.time_base;
  check(avcodec_open2(decoder_.get(), decoder, nullptr), cannot_keep);

  const AVCodec* encoder = avcodec_find_encoder_by_name(codec.encoder);
  if (encoder == nullptr)
    fail("{}: this FFmpeg was built without {}; install one that has it, or save .mkv", cannot_keep, codec.encoder);
  encoder_.reset(allocated(avcodec_alloc_context3(encoder)));
  av_channel_layout_default(&encoder_->ch_layout, format.channels);
  encoder_->sample_fmt = codec.samples;
  encoder_->sample_rate = format.rate;
  encoder_->time_base = {1, format.rate};
  encoder_->bit_rate = codec.bits_per_channel * format.channels;
  encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  check(avcodec_open2(encoder_.get(), encoder, nullptr), cannot_keep);
}

void SoundConverter::describe(AVStream& track) const {
  track.time_base = encoder_->time_base;
  check(avcodec_parameters_from_context(track.codecpar, encoder_.get()), cannot_keep);
}

void SoundConverter::write(const AVPacket* packet) {
  // Sound that cannot be decoded is left out, as a player does.
  if (avcodec_send_packet(decoder_.get(), packet) < 0) return;
  const FramePtr frame(allocated(av_frame_alloc()));
  while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) resample(*frame);
}

void SoundConverter::start_resampler(const AVFrame& frame) {
  first_.reset(allocated(av_frame_clone(&frame)));
  SwrContext* resampler = nullptr;
  check(
      swr_alloc_set_opts2(&resampler, &encoder_->ch_layout, encoder_->sample_fmt, encoder_->sample_rate,
                          &first_->ch_layout, static_cast<AVSampleFormat>(frame.format), frame.sample_rate, 0, nullptr),
      cannot_keep);
  resampler_.reset(resampler, [](SwrContext* context) { swr_free(&context); });
  if (swr_init(resampler) >= 0) return;
  // Of many channels with no known places, such as a recorder's microphones, the first two are left and right.
  const int channels = frame.ch_layout.nb_channels;
  std::vector<double> weights((channels * encoder_->ch_layout.nb_channels) + channels + 2);
  weights[0] = weights[channels + 1] = 1;
  check(swr_set_matrix(resampler, weights.data(), channels), cannot_keep);
  check(swr_init(resampler), cannot_keep);
}

void SoundConverter::resample(const AVFrame& frame) {
  const bool first = !resampler_;
  if (first || frame.format != first_->format || frame.sample_rate != first_->sample_rate ||
      av_channel_layout_compare(&frame.ch_layout, &first_->ch_layout) != 0)
    start_resampler(frame);
  if (frame.pts != AV_NOPTS_VALUE) {
    // Samples follow one another, unless a gap or an overlap would put them out of step with the video.
    const int slack = encoder_->sample_rate / 25;
    const std::int64_t gap =
        av_rescale_q(frame.pts, decoder_->pkt_timebase, encoder_->time_base) - next_sample_ - buffered();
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

std::int64_t SoundConverter::buffered() const { return swr_get_delay(resampler_.get(), encoder_->sample_rate); }

/// The resampler keeps what it was given, and the encoder takes it in frames of one length.
void SoundConverter::encode_buffered(bool last) {
  // The filter holds some samples back.
  while (last || buffered() >= 2L * encoder_->frame_size) {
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

void SoundConverter::encode(const AVFrame* frame) {
  check(avcodec_send_frame(encoder_.get(), frame), cannot_keep);
  const PacketPtr packet(allocated(av_packet_alloc()));
  while (avcodec_receive_packet(encoder_.get(), packet.get()) >= 0) output_(*packet, encoder_->time_base);
}

void SoundConverter::finish() {
  write(nullptr);
  if (resampler_) encode_buffered(true);
  encode(nullptr);
}

}
