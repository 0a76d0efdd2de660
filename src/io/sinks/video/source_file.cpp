#include "io/sinks/video/source_file.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <span>

#include "io/paths.hpp"
#include "io/sources/clock_jumps.hpp"
#include "io/sources/picture_source.hpp"
#include "io/sources/sources.hpp"

namespace skerry::io {
namespace {

/// Each is read on its own.
constexpr std::size_t most_sound_tracks = 32;

std::optional<double> seconds_of(std::int64_t ticks, AVRational time_base) {
  if (ticks == AV_NOPTS_VALUE) return std::nullopt;
  return static_cast<double>(ticks) * time_base.num / time_base.den;
}

bool is_playable_sound(const AVCodecParameters& codec) {
  if (codec.codec_type != AVMEDIA_TYPE_AUDIO || codec.sample_rate <= 0 || codec.ch_layout.nb_channels <= 0)
    return false;
  const AVCodec* decoder = avcodec_find_decoder(codec.codec_id);
  const CodecPtr context(allocated(avcodec_alloc_context3(decoder)));
  return decoder != nullptr && avcodec_parameters_to_context(context.get(), &codec) >= 0 &&
         avcodec_open2(context.get(), decoder, nullptr) >= 0;
}

/// A broadcast may hold several programmes.
bool belong_together(const AVFormatContext& context, int a, int b) {
  bool listed = false;
  for (const AVProgram* program : std::span(context.programs, context.nb_programs)) {
    const std::span tracks(program->stream_index, program->nb_stream_indexes);
    if (std::ranges::count(tracks, a) == 0) continue;
    if (std::ranges::count(tracks, b) > 0) return true;
    listed = true;
  }
  return !listed;
}

}

std::unique_ptr<SourceFile> SourceFile::open(const SourceInfo& source, double pause_limit) {
  if (source.single || is_list_file(source.path) || !is_file(source.path)) return nullptr;
  if (naming(source.path, [&] { return is_picture_file(source.path); })) return nullptr;
  auto file = naming(source.path, [&] { return std::make_unique<SourceFile>(source.path, pause_limit); });
  if (file->video_ == nullptr) return nullptr;
  return file;
}

SourceFile::SourceFile(const std::string& path, double pause_limit)
    : path_(path),
      pause_limit_(pause_limit),
      demuxer_(Location{.address = path}),
      video_(demuxer_.best_track(AVMEDIA_TYPE_VIDEO)) {
  if (video_ != nullptr) demuxer_.select(*video_);
}

std::optional<double> SourceFile::length() const { return seconds_of(demuxer_.context().duration, {1, AV_TIME_BASE}); }

std::optional<double> SourceFile::start() const { return seconds_of(demuxer_.context().start_time, {1, AV_TIME_BASE}); }

std::optional<double> SourceFile::video_start() const { return seconds_of(video_->start_time, video_->time_base); }

std::vector<int> SourceFile::sound_tracks() const {
  const AVFormatContext& context = demuxer_.context();
  std::vector<int> indices;
  for (const AVStream* track : std::span(context.streams, context.nb_streams)) {
    if (indices.size() < most_sound_tracks && belong_together(context, video_->index, track->index) &&
        is_playable_sound(*track->codecpar))
      indices.push_back(track->index);
  }
  return indices;
}

SoundReader& SourceFile::sound(int index) {
  SoundReader& reader = sound_.try_emplace(index, path_, index, pause_limit_).first->second;
  reader.step_back();
  return reader;
}

void SourceFile::follow(std::int64_t frame, double time) {
  constexpr std::int64_t worth_seeking = 100;
  constexpr std::size_t reordered = 32;
  if (frame - frames_ > worth_seeking && read()) {
    if (const std::optional<Demuxer::Jump> jump = demuxer_.find_jump(packets_, time, reordered)) {
      ended_ = !demuxer_.jump(*jump, *packet_);
      packets_ = jump->packet;
      frames_ += jump->frames;
      if (!ended_) note_packet();
    }
  }
  while (frames_ <= frame && read()) {
  }
}

void SourceFile::find(std::int64_t frame, double time) {
  // Reordering may hold a frame back this long.
  constexpr double near_seconds = 2;
  follow(frame, time);
  while (decoded_at_ && (time < *decoded_at_ - near_seconds || time > latest_ + near_seconds) && read()) {
  }
}

bool SourceFile::has_frame_between(double from, double to, bool key_frames_only) {
  const double& latest = key_frames_only ? latest_key_ : latest_;
  while (latest < from)
    if (!read()) return false;
  return latest < to;
}

bool SourceFile::read() {
  ended_ = ended_ || !demuxer_.read(*packet_);
  if (!ended_) note_packet();
  return !ended_;
}

void SourceFile::note_packet() {
  ++packets_;
  if (packet_->size == 0 || (packet_->flags & AV_PKT_FLAG_DISCARD) != 0) return;
  ++frames_;
  if (const std::optional<double> now = seconds_of(packet_->dts, time_base())) {
    if (const double step = *now - decoded_at_.value_or(*now); step < -seam_seconds || step > pause_limit_) {
      seam_ = std::max(seam_, packet_->pos);
      latest_ = latest_key_ = -INFINITY;
    }
    decoded_at_ = now;
  }
  const double shown_at = seconds_of(packet_->pts, time_base()).value_or(decoded_at_.value_or(latest_));
  latest_ = std::max(latest_, shown_at);
  if ((packet_->flags & AV_PKT_FLAG_KEY) != 0) latest_key_ = shown_at;
}

}
