#include "io/clips/clip_encoder.hpp"

#include "io/sinks/picture.hpp"

namespace skerry::io {

ClipEncoder::ClipEncoder(std::vector<std::shared_ptr<PacketRing>> rings, SaveOptions options)
    : rings_(std::move(rings)), options_(std::move(options)) {}

void ClipEncoder::open(const Image& first, const FrameTags* tags) {
  // The last frames before a camera is lost must not wait for its return.
  encoder_.emplace(options_.source.live ? VideoCodec::h264_low_latency : VideoCodec::h264, first, tags, options_);
  MemoryMuxer holder("mp4");
  AVStream& track = holder.add_track(JoinableEncoder::time_base);
  encoder_->describe(track);
  track_ = std::make_shared<CodedTrack>(track, encoder_->period());
}

void ClipEncoder::write(const Data& data, const FrameTags* tags, double position) {
  const Image picture = picture_of(data);
  clear_log();
  if (!encoder_) open(picture, tags);
  encoder_->send(picture, position);
  pass_on();
}

void ClipEncoder::finish() {
  if (!encoder_) return;
  encoder_->finish();
  pass_on();
}

void ClipEncoder::pass_on() {
  while (const AVPacket* packet = encoder_->receive()) {
    const double position = static_cast<double>(packet->pts) / JoinableEncoder::time_base.den;
    const TimedPacket timed{copy_of(*packet), track_, position};
    for (const auto& ring : rings_) ring->add(timed);
  }
}

}
