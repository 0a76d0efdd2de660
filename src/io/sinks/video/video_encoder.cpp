#include "io/sinks/video/video_encoder.hpp"

#include <fmt/ranges.h>

#include "core/fail.hpp"
#include "io/sources/orientation_tags.hpp"

namespace skerry::io {
namespace {

constexpr std::string_view cannot_encode = "cannot encode it";
constexpr int default_quality = 75;

/// One of FFmpeg's encoders, with its own options.
struct Setup {
  const char* encoder;
  std::map<std::string, std::string> options;
};

/// Quality 100 is the rate factor 11, and 75 is 21.
Setup x264(int quality, bool live, AVFieldOrder fields) {
  std::vector<std::string> params;
  // The frames that x264 holds back are lost in a kill. By default they are a dozen, and one more for each thread.
  if (live) params = {"sliced-threads=1", "sync-lookahead=0", "rc-lookahead=4"};
  // From the frames alone it learns their order too late, and marks the first of them as top field first.
  if (fields == AV_FIELD_BB) params.emplace_back("bff=1");
  return {"libx264",
          {{"preset", "veryfast"},
           {"crf", fmt::format("{:.1f}", 51 - (0.4 * quality))},
           {"x264-params", fmt::to_string(fmt::join(params, ":"))}}};
}

/// Holds no frame back, and lets a viewer join at any key frame that the caller asks for.
Setup x264_low_latency(int quality, AVFieldOrder fields) {
  Setup setup = x264(quality, false, fields);
  setup.options["tune"] = "zerolatency";
  setup.options["forced-idr"] = "1";
  std::string& params = setup.options["x264-params"];
  params += params.empty() ? "repeat-headers=1" : ":repeat-headers=1";
  return setup;
}

/// Quality 100 is the level 13, and 75 is 26. Only the mode for real time keeps up with a pipeline.
Setup vp9(int quality) {
  return {"libvpx-vp9",
          {{"crf", std::to_string(63 - (quality / 2))},
           {"b", "0"},
           {"deadline", "realtime"},
           {"cpu-used", "8"},
           {"lag-in-frames", "0"},
           {"row-mt", "1"}}};
}

Setup setup_for(VideoCodec codec, int quality, bool live, AVFieldOrder fields) {
  if (codec == VideoCodec::vp9) return vp9(quality);
  return codec == VideoCodec::h264 ? x264(quality, live, fields) : x264_low_latency(quality, fields);
}

}

VideoEncoder::VideoEncoder(VideoCodec codec, const Appearance& look, AVRational time_base, double rate,
                           const SaveOptions& options)
    : look_(look) {
  const int quality = options.quality > 0 ? options.quality : default_quality;
  const Setup setup = setup_for(codec, quality, options.source.live, look.fields);
  const AVCodec* encoder = avcodec_find_encoder_by_name(setup.encoder);
  if (encoder == nullptr)
    fail("this FFmpeg was built without {}; install one that has it, or save .png files", setup.encoder);
  codec_.reset(allocated(avcodec_alloc_context3(encoder)));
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
  check(avcodec_open2(codec_.get(), encoder, dictionary.get()), cannot_encode);
}

void VideoEncoder::describe(AVStream& track) const {
  check(avcodec_parameters_from_context(track.codecpar, codec_.get()), cannot_encode);
  track.sample_aspect_ratio = codec_->sample_aspect_ratio;
  track.avg_frame_rate = codec_->framerate;
  set_orientation(track, look_.orientation);
}

void VideoEncoder::send(AVFrame& frame, std::int64_t pts) {
  frame.pts = pts;
  frame.interlaced_frame = static_cast<int>(look_.fields != AV_FIELD_PROGRESSIVE);
  frame.top_field_first = static_cast<int>(look_.fields == AV_FIELD_TT);
  check(avcodec_send_frame(codec_.get(), &frame), cannot_encode);
}

void VideoEncoder::finish() { check(avcodec_send_frame(codec_.get(), nullptr), cannot_encode); }

AVPacket* VideoEncoder::receive() {
  const int status = avcodec_receive_packet(codec_.get(), packet_.get());
  if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return nullptr;
  check(status, cannot_encode);
  return packet_.get();
}

}
