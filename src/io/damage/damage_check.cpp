#include "io/damage/damage_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

extern "C" {
#include <libavutil/imgutils.h>
}

namespace skerry::io {
namespace {

using Kind = FramingWalk::Break::Kind;

constexpr const char* cut_short = "it is cut short";

/// Null for a container whose units are not followed.
std::unique_ptr<ContainerFraming> framing_of(AVFormatContext& context, const AVStream& track) {
  const auto is = [&](const char* name) { return context.iformat == av_find_input_format(name); };
  if (is("asf")) return asf_framing();
  if (is("avi")) return avi_framing(track.index);
  if (is("dv")) return dv_framing();
  if (is("flv")) return flv_framing();
  if (is("ivf")) return ivf_framing();
  if (is("matroska")) return matroska_framing();
  if (is("mp4")) return mp4_framing();
  if (is("mpeg")) return mpeg_ps_framing();
  if (is("mpegts")) return mpeg_ts_framing(track.id);
  if (is("mxf")) return mxf_framing();
  if (is("obu")) return obu_framing();
  if (is("ogg")) return ogg_framing();
  if (!is("yuv4mpegpipe")) return nullptr;
  const AVCodecParameters& video = *track.codecpar;
  const int bytes = av_image_get_buffer_size(static_cast<AVPixelFormat>(video.format), video.width, video.height, 1);
  return bytes > 0 ? y4m_framing(bytes) : nullptr;
}

const AVIndexEntry* last_index_entry(AVStream* track) {
  return avformat_index_get_entry(track, avformat_index_get_entries_count(track) - 1);
}

}

DamageCheck::DamageCheck(AVFormatContext& context, AVStream& track, FileBytes* file)
    : context_(context), track_(track), file_(file), packet_check_(*track.codecpar) {
  if (file_ == nullptr) return;
  if (track.codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
    if (std::unique_ptr<ContainerFraming> framing = framing_of(context, track)) walk_.emplace(std::move(framing));
  if (file_->regular()) return;
  const auto watcher = [this](std::int64_t offset, std::string_view bytes) {
    if (walk_ && offset <= walk_->wanted_offset()) walk_->add(offset, bytes);
  };
  if (!file_->watch(walk_ ? watcher : FileBytes::Watcher())) walk_.reset();
}

DamageCheck::~DamageCheck() {
  if (file_ != nullptr) file_->watch({});
}

void DamageCheck::note_log(const std::string& error) {
  if (logged_.empty()) logged_ = error;
}

void DamageCheck::note_packet(const AVPacket& packet) {
  ++packets_;
  last_position_ = std::max(last_position_, packet.pos);
  // Before the end this is no proof of damage: the seam of two joined recordings is marked so too.
  last_incomplete_ = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
  if (!damage_.empty()) return;
  walk_file_to(last_position_);
  if (walk_ && walk_->first_break() && walk_->position() <= last_position_) {
    // Whether other junk in an AVI has cost frames shows only at the end.
    const Kind kind = walk_->first_break()->kind;
    if (kind == Kind::broken || kind == Kind::zeros || !is("avi")) damage_ = judge_break();
  }
  if (damage_.empty() &&
      packet_check_.is_damaged({reinterpret_cast<const char*>(packet.data), std::size_t(packet.size)}))
    damage_ = packet.pos < 0 ? "a frame is broken" : fmt::format("the frame at byte {} is broken", packet.pos);
  if (damage_.empty()) intact_packets_ = packets_;
}

void DamageCheck::note_end(int status) {
  // Many readers report any failure of the bytes beneath them as the end.
  const bool unreadable = context_.pb != nullptr && context_.pb->error < 0;
  if (unreadable) status = context_.pb->error;
  const std::string failure = status == AVERROR_EOF ? "" : cause_of(status);
  if (status != AVERROR_EXIT && !unreadable) finish_walk();
  const bool harmless_end = has_harmless_end();
  // What looked broken in the last packet is only its missing part.
  if (last_incomplete_ && (damage_.empty() || intact_packets_ == packets_ - 1)) damage_ = cut_short;
  if (damage_.empty() && !harmless_end) damage_ = judge_break();
  if (damage_.empty()) damage_ = judge_index();
  if (damage_.empty() && walk_ && packets_ < walk_->packets()) damage_ = "its index leaves out frames";
  // A raw stream has nothing else to show where it ends.
  if (damage_.empty() && file_ != nullptr && !walk_ && packet_check_.last_is_unfinished() &&
      (track_.codecpar->codec_id == AV_CODEC_ID_MJPEG || !is_padding(file_->size_without_zeros())))
    damage_ = cut_short;
  // FFmpeg may stumble over a tag or padding.
  if (harmless_end && !unreadable) {
    logged_.clear();
  } else if (logged_.empty()) {
    logged_ = failure;
  }
}

/// A pipe's bytes come to the walk as FFmpeg reads them. In a file FFmpeg leaps about, so the walk reads for itself.
void DamageCheck::walk_file_to(std::int64_t position) {
  if (!walk_ || !file_->regular()) return;
  while (!walk_->stopped() && walk_->position() <= position) {
    const std::int64_t offset = walk_->wanted_offset();
    const std::string bytes = file_->bytes_at(offset, walk_->wanted_count());
    if (bytes.empty()) return;
    walk_->add(offset, bytes);
  }
}

void DamageCheck::finish_walk() {
  if (!walk_) return;
  walk_file_to(INT64_MAX);
  if (!walk_->stopped() && !file_->go_on_from(walk_->wanted_offset())) return walk_.reset();
  // FFmpeg may have taken damage for the end of a pipe.
  const auto undecided = [&] {
    return !walk_->is_complete() && (!walk_->stopped() || file_->size_without_zeros() <= walk_->position());
  };
  while (!file_->regular() && undecided() && file_->skip_some()) {
  }
  walk_->finish(file_->size());
}

/// Whether only a tag or padding follows the last unit.
bool DamageCheck::has_harmless_end() const {
  if (!walk_ || !walk_->first_break()) return false;
  const auto [kind, position] = *walk_->first_break();
  return kind == Kind::zeros ? is_padding(position) : kind == Kind::trailer && last_position_ < position;
}

/// Whether the file is all zeros from `position` on, because its recorder reserved more room than it used. Those start
/// wherever it stopped writing, while the zeros that a crash leaves start with a sector.
bool DamageCheck::is_padding(std::int64_t position) const {
  constexpr std::int64_t sector = 512;
  // A unit may begin or end with so many zeros of its own.
  constexpr std::int64_t own_zeros = 3;
  // MPEG-TS may end with silence, and its framing has checked the video's last packet.
  constexpr std::int64_t ts_packet = 188;
  const std::int64_t start = file_->size_without_zeros();
  const std::int64_t earliest = position - (is("mpegts") ? ts_packet : own_zeros);
  if (start < earliest || start > position || start == file_->size()) return false;
  return (start - 1) / sector == (position + own_zeros) / sector;
}

std::string DamageCheck::judge_break() const {
  if (!walk_ || !walk_->first_break()) return {};
  const auto [kind, position] = *walk_->first_break();
  if (kind == Kind::cut) return cut_short;
  // Cameras write all sorts of things between an AVI's frames.
  if (is("avi") && track_.nb_frames > 0 && packets_ >= track_.nb_frames) return {};
  return fmt::format("it is broken near byte {}", position);
}

std::string DamageCheck::judge_index() const {
  // Such an index is only a note of what has been read.
  if ((context_.iformat->flags & AVFMT_GENERIC_INDEX) != 0) return {};
  const AVIndexEntry* last = last_index_entry(&track_);
  if (is("mp4") && last != nullptr && last->size > 0 && last->pos > last_position_) return cut_short;
  if (file_ == nullptr || !file_->regular()) return {};
  const bool beyond_end = std::ranges::any_of(std::span(context_.streams, context_.nb_streams), [&](AVStream* track) {
    const AVIndexEntry* entry = last_index_entry(track);
    return entry != nullptr && entry->pos + entry->size > file_->size();
  });
  return beyond_end ? cut_short : "";
}

}
