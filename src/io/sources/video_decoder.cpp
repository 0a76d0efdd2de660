#include "io/sources/video_decoder.hpp"

#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "io/clips/packet_tap.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/limits.hpp"

extern "C" {
#include <libavutil/cpu.h>
}

namespace skerry::io {
namespace {

AVStream& video_track(const Demuxer& demuxer) {
  AVStream* track = demuxer.best_track(AVMEDIA_TYPE_VIDEO);
  if (track == nullptr) fail("it has no video track");
  return *track;
}

std::int64_t count_frames(const AVFormatContext& context, const AVStream& track, double rate) {
  if (track.nb_frames > 0) return track.nb_frames;
  if (context.duration <= 0 || context.duration_estimation_method == AVFMT_DURATION_FROM_BITRATE) return 0;
  return std::llround(static_cast<double>(context.duration) / AV_TIME_BASE * rate);
}

}

VideoDecoder::VideoDecoder(const Location& location, const OpenOptions& options,
                           std::shared_ptr<const Interrupt> interrupt)
    : demuxer_(location, options.ffmpeg, std::move(interrupt)),
      track_(&video_track(demuxer_)),
      importer_(*track_, clock_may_jump(), options) {
  demuxer_.select(*track_);
  info_.live = connection() != nullptr && connection()->live();
  info_.rate = demuxer_.rate_of(*track_);
  if (!info_.live) info_.frames = count_frames(demuxer_.context(), *track_, info_.rate);
  if (demuxer_.holds_pictures()) {
    pictures_.emplace(demuxer_, location.address, options);
    return;
  }
  check_pixels(track_->codecpar->width, track_->codecpar->height, max_video_pixels);
  if (!options.decoder.empty()) hardware_.emplace(options.decoder);
  open_codec(options.threads);
  if (options.deinterlace != Deinterlace::never) deinterlacer_.emplace(options.deinterlace);
}

void VideoDecoder::open_codec(int threads) {
  const AVCodecParameters& track = *track_->codecpar;
  const AVCodec* decoder = hardware_ ? &hardware_->codec_for(track.codec_id) : avcodec_find_decoder(track.codec_id);
  if (decoder == nullptr) fail("FFmpeg has no decoder for its codec ({})", avcodec_get_name(track.codec_id));
  clear_log();
  codec_.reset(allocated(avcodec_alloc_context3(decoder)));
  check(avcodec_parameters_to_context(codec_.get(), &track), "cannot decode it");
  codec_->pkt_timebase = track_->time_base;
  codec_->max_pixels = max_video_pixels;
  codec_->thread_count = codec_threads(threads);
  // Frames wait for the frames that they refer to, so it takes more threads than cores to keep those busy. A camera
  // gets fewer, since each adds a frame's delay.
  // A small frame gets half the cores: handing it between threads costs a quarter as much as decoding it.
  constexpr int standard_definition = 864 * 576;
  if (const int cores = av_cpu_count(); cores > 1 && codec_->thread_count == cores) {
    const bool small = track.width > 0 && track.width * track.height <= standard_definition;
    codec_->thread_count = codec_threads(small ? cores / 2 : cores + (info_.live ? 1 : 3));
  }
  // Each thread that decodes a frame of its own delays all frames by one, and one core keeps up with live HD.
  constexpr int full_hd = 1920 * 1088;
  if (info_.live && track.width * track.height <= full_hd) codec_->thread_type = FF_THREAD_SLICE;
  if (hardware_) hardware_->attach(*codec_);
  check(avcodec_open2(codec_.get(), decoder, nullptr), "cannot decode it");
}

void VideoDecoder::add_skipper() {
  // A deinterlaced frame is made from its neighbours too.
  if (deinterlacer_) return;
  if (pictures_ || !demuxer_.is_regular_file() || !PacketInspector::knows(codec_->codec_id)) return;
  skipper_.emplace(demuxer_, *track_, [this](std::int64_t index, std::int64_t pts) { return time_of(index, pts); });
}

void VideoDecoder::feed(const std::shared_ptr<PacketTap>& tap, bool again) {
  if (!tap || pictures_) return;
  if (!again) tap->connect(*track_, info_.rate, clock_may_jump());
  demuxer_.observe([tap](const AVPacket& packet, std::int64_t number) { tap->add(packet, number); });
}

void VideoDecoder::pass_over(std::int64_t packets) {
  while (packets > 0 && demuxer_.read(*packet_)) --packets;
}

std::optional<DecodedFrame> VideoDecoder::decode() {
  if (pictures_) return pictures_->next(damage_);
  return deinterlacer_ ? deinterlacer_->next([this] { return decode_as_stored(); }) : decode_as_stored();
}

std::optional<DecodedFrame> VideoDecoder::decode_as_stored() {
  // A decoder that fails again and again while draining may never reach its end.
  constexpr int most_failures = 100;
  FramePtr frame(allocated(av_frame_alloc()));
  for (int failures = 0;;) {
    clear_log();
    const int status = avcodec_receive_frame(codec_.get(), frame.get());
    if (hardware_) hardware_->check_accepted();
    if (status >= 0) break;
    if (status == AVERROR_EOF || (draining_ && ++failures > most_failures)) {
      if (!std::exchange(at_gap_, false)) return std::nullopt;
      avcodec_flush_buffers(codec_.get());
      draining_ = false;
      continue;
    }
    if (status != AVERROR(EAGAIN)) note_damage(cause_of(status));
    if (!draining_ && (status == AVERROR(EAGAIN) || ++failures > most_failures)) {
      failures = 0;
      send_packet();
    }
  }
  if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0)
    note_damage(fmt::format("frame {} has errors", frames_));
  last_time_ = time_of(frames_, frame->best_effort_timestamp);
  const bool key = is_key_frame(*frame);
  const std::int64_t undecodable = connection() != nullptr ? connection()->received(*frame) : 0;
  const std::int64_t packet = opaque_of(*frame) - 1;
  if (hardware_) {
    const bool may_stay = !deinterlacer_ && importer_.keeps_pixels(*frame);
    frame = hardware_->take(std::move(frame), may_stay);
  }
  return DecodedFrame{std::move(frame), frames_++, last_time_, key, undecodable, packet};
}

void VideoDecoder::import(FramePtr pixels, Frame& frame) {
  if (pictures_) return PictureStream::import(*pixels, frame);
  importer_.import(std::move(pixels), frame);
}

void VideoDecoder::send_packet() {
  using Next = PacketSkipper::Next;
  Next next = Next::end;
  const bool was_held = std::exchange(holds_packet_, false);
  if (skipper_ && !was_held) {
    next = skipper_->next_packet(*packet_);
  } else if (was_held || demuxer_.read(*packet_)) {
    next = Next::packet;
  }
  if (next == Next::packet && sequence_changes_.comes_with(codec_->codec_id, *packet_)) {
    holds_packet_ = true;
    next = Next::gap;
  }
  if (next != Next::packet) {
    draining_ = true;
    at_gap_ = next == Next::gap;
    // Otherwise H.264 takes the last frames for broken, if it has only just started at an open group.
    if (at_gap_ && codec_->codec_id == AV_CODEC_ID_H264) codec_->flags2 |= AV_CODEC_FLAG2_SHOW_ALL;
    if (const int status = avcodec_send_packet(codec_.get(), nullptr); status < 0) note_damage(cause_of(status));
    return;
  }
  // An empty packet repeats a frame in some containers, and would tell the decoder to end.
  if (packet_->size == 0) return;
  if (packets_++ == 0) starts_mid_group_ = (packet_->flags & AV_PKT_FLAG_KEY) == 0;
  carry_opaque(*codec_, *packet_);
  clear_log();
  const int status = avcodec_send_packet(codec_.get(), packet_.get());
  if (status >= 0) return;
  if (logged_error().starts_with("Picture size"))
    fail("{}; the limit is {} million pixels, so scale it down first", logged_error(), max_video_pixels / 1'000'000);
  note_damage(cause_of(status));
}

void VideoDecoder::note_damage(std::string cause) {
  // A recording may well begin between two key frames.
  if (damage_.empty() && (frames_ > 0 || !starts_mid_group_)) damage_ = std::move(cause);
}

double VideoDecoder::time_of(std::int64_t index, std::int64_t timestamp) const {
  const double rate = info_.rate > 0 ? info_.rate : default_rate;
  if (!demuxer_.has_timestamps()) {
    // A camera that has no clock states no true rate either.
    return info_.live ? steady_seconds() - opened_at_ : static_cast<double>(index) / rate;
  }
  if (timestamp == AV_NOPTS_VALUE) return index == 0 ? 0 : last_time_ + (1 / rate);
  return static_cast<double>(timestamp) * track_->time_base.num / track_->time_base.den;
}

bool VideoDecoder::played_out() const {
  constexpr double slack_seconds = 1;
  const auto duration = static_cast<double>(demuxer_.context().duration) / AV_TIME_BASE;
  return duration > 0 && last_time_ > duration - slack_seconds;
}

}
