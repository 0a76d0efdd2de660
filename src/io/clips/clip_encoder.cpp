#include "io/clips/clip_encoder.hpp"

#include <algorithm>

#include "io/sinks/picture.hpp"
#include "io/sources/sources.hpp"

namespace skerry::io {
namespace {

constexpr AVRational time_base{1, 90'000};
/// A clip starts with a key frame, and so up to this many seconds early.
constexpr double key_interval = 1;

}

ClipEncoder::ClipEncoder(std::vector<std::shared_ptr<PacketRing>> rings, SaveOptions options)
    : rings_(std::move(rings)), options_(std::move(options)) {}

void ClipEncoder::open(const Image& first, const FrameTags* tags) {
  const SourceInfo& source = options_.source;
  const double rate = source.rate > 0 ? source.rate : default_rate;
  // Any turn is made in the pixels, which suits every kind of file.
  const Appearance look = appearance_of(first, source.single || is_picture_set(source.path) ? nullptr : tags, false);
  fitter_.emplace(look);
  // The last frames before a camera is lost must not wait for its return.
  encoder_.emplace(source.live ? VideoCodec::h264_low_latency : VideoCodec::h264, look, time_base, rate, options_);
  MemoryMuxer holder("mp4");
  AVStream& track = holder.add_track(time_base);
  encoder_->describe(track);
  track_ = std::make_shared<CodedTrack>(track, 1 / rate);
}

void ClipEncoder::write(const Data& data, const FrameTags* tags, double position) {
  const Image picture = picture_of(data);
  clear_log();
  if (!encoder_) open(picture, tags);
  const FramePtr frame = fitter_->fit(picture);
  if (position - last_key_ > key_interval - (track_->period() / 2)) {
    frame->pict_type = AV_PICTURE_TYPE_I;
    last_key_ = position;
  }
  last_pts_ = std::max<std::int64_t>(std::llround(position * time_base.den), last_pts_ + 1);
  encoder_->send(*frame, last_pts_);
  pass_on();
}

void ClipEncoder::finish() {
  if (!encoder_) return;
  encoder_->finish();
  pass_on();
}

void ClipEncoder::pass_on() {
  while (const AVPacket* packet = encoder_->receive()) {
    const TimedPacket timed{copy_of(*packet), track_, static_cast<double>(packet->pts) / time_base.den};
    for (const auto& ring : rings_) ring->add(timed);
  }
}

}
