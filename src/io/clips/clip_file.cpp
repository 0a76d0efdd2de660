#include "io/clips/clip_file.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "io/paths.hpp"

namespace skerry::io {
namespace {

bool holds(const std::string& path, AVCodecID codec) {
  return avformat_query_codec(av_guess_format(nullptr, path.c_str(), nullptr), codec, FF_COMPLIANCE_NORMAL) > 0;
}

}

void check_can_copy(const CodedTrack* track, const std::string& path) {
  constexpr std::string_view encode = "name an image output to encode, with --clip-from or `picture`";
  if (track == nullptr || track->codec().codec_id == AV_CODEC_ID_RAWVIDEO)
    refuse("the source has no compressed video that can be copied; {}", encode);
  const AVCodecID codec = track->codec().codec_id;
  if (holds(path, codec)) return;
  refuse("a {} cannot hold the source's codec, {}; {}{}", extension_of(path), avcodec_get_name(codec),
         holds("clip.mkv", codec) ? "end the name in .mkv, or " : "", encode);
}

ClipFile::ClipFile(const std::string& path, const TimedPacket& first)
    : first_track_(first.track),
      time_base_{1, video_format_of(path)->clock_rate},
      origin_(first.position),
      entry_(first.position) {
  check_can_copy(first_track_.get(), path);
  clear_log();
  muxer_ = video_format_of(path)->open(path);
  track_ = &muxer_->add_track(time_base_);
  first_track_->describe(*track_);
  if (extension_of(path) != ".mp4") track_->codecpar->codec_tag = 0;
  muxer_->start();
  for (int frames = std::min(first_track_->codec().video_delay, most_reordered); frames > 0; --frames)
    unused_times_.push(-frames * std::max<std::int64_t>(ticks_of(first_track_->period()), 1));
}

void ClipFile::write(const TimedPacket& packet) {
  if (packet.after_gap) entry_ = packet.position;
  // In an open group, these are made from the group before.
  if (packet.position < entry_) return;
  const PacketPtr copy(allocated(av_packet_clone(packet.data.get())));
  av_packet_free_side_data(copy.get());
  copy->flags &= AV_PKT_FLAG_KEY;
  const std::int64_t pts = ticks_of(packet.position - origin_);
  unused_times_.push(pts);
  // Frames may come closer together than the file's clock ticks.
  copy->dts = last_dts_ = std::max(unused_times_.top(), last_dts_ + 1);
  unused_times_.pop();
  copy->pts = std::max(pts, last_dts_);
  copy->duration = std::max<std::int64_t>(ticks_of(packet.track->period()), 1);
  muxer_->write(*copy, time_base_, *track_);
}

std::int64_t ClipFile::ticks_of(double seconds) const { return std::llround(seconds * time_base_.den); }

}
