#include "io/sinks/video/video_encoder.hpp"

#include <cstring>

#include "io/ffmpeg/versions.hpp"
#include "io/sinks/video/encoder_setup.hpp"
#include "io/sources/orientation_tags.hpp"

namespace skerry::io {
namespace {

constexpr std::string_view cannot_encode = "cannot encode it";
constexpr int default_quality = 75;

void prepend_header(const AVCodecContext& codec, AVPacket& packet) {
  const int size = packet.size;
  check(av_packet_make_writable(&packet), cannot_encode);
  check(av_grow_packet(&packet, codec.extradata_size), cannot_encode);
  std::memmove(packet.data + codec.extradata_size, packet.data, size);
  std::memcpy(packet.data, codec.extradata, codec.extradata_size);
}

}

VideoEncoder::VideoEncoder(VideoCodec codec, const Appearance& look, AVRational time_base, double rate,
                           const SaveOptions& options)
    : look_(look), repeats_header_(codec == VideoCodec::h264_low_latency) {
  const int quality = options.quality > 0 ? options.quality : default_quality;
  const EncoderSetup setup = encoder_setup(codec, quality, options.source.live, look);
  codec_.reset(allocated(avcodec_alloc_context3(setup.encoder)));
  codec_->width = look.coded_size().width;
  codec_->height = look.coded_size().height;
  codec_->sample_aspect_ratio = look.sample_aspect_ratio();
  codec_->pix_fmt = AV_PIX_FMT_YUV420P;
  codec_->colorspace = look.matrix;
  codec_->color_range = look.range;
  codec_->color_primaries = look.primaries;
  codec_->color_trc = look.transfer;
  codec_->chroma_sample_location = look.chroma_location;
  codec_->field_order = look.fields;
  if (look.fields != AV_FIELD_PROGRESSIVE) codec_->flags |= AV_CODEC_FLAG_INTERLACED_DCT;
  codec_->time_base = time_base;
  codec_->framerate = av_d2q(rate, 100'000);
  codec_->thread_count = codec_threads(options.threads);
  codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  // Reordered frames at an uneven rate give the file a wrong length.
  codec_->max_b_frames = 0;
  Dictionary dictionary(setup.options);
  check(avcodec_open2(codec_.get(), setup.encoder, dictionary.get()), cannot_encode);
}

void VideoEncoder::describe(AVStream& track) const {
  check(avcodec_parameters_from_context(track.codecpar, codec_.get()), cannot_encode);
  track.sample_aspect_ratio = codec_->sample_aspect_ratio;
  track.avg_frame_rate = codec_->framerate;
  set_orientation(track, look_.orientation);
}

void VideoEncoder::send(AVFrame& frame, std::int64_t pts) {
  frame.pts = pts;
  set_field_order(frame, look_.fields);
  check(avcodec_send_frame(codec_.get(), &frame), cannot_encode);
}

void VideoEncoder::finish() { check(avcodec_send_frame(codec_.get(), nullptr), cannot_encode); }

AVPacket* VideoEncoder::receive() {
  const int status = avcodec_receive_packet(codec_.get(), packet_.get());
  if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return nullptr;
  check(status, cannot_encode);
  if (repeats_header_ && (packet_->flags & AV_PKT_FLAG_KEY) != 0) prepend_header(*codec_, *packet_);
  return packet_.get();
}

}
