#include "io/ffmpeg/demuxer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <thread>
#include <vector>

#include "core/fail.hpp"
#include "io/ffmpeg/probe_name.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/limits.hpp"
#include "io/live/certificates.hpp"
#include "io/paths.hpp"
#include "io/sources/picture_stream.hpp"

namespace skerry::io {
namespace {

const AVInputFormat* probe(const FileReader& file, const std::string& path, int& status) {
  const AVInputFormat* format = nullptr;
  status = av_probe_input_buffer2(file.stream(), &format, probe_name(extension_of(path)).c_str(), nullptr, 0, 0);
  return status >= 0 ? format : nullptr;
}

/// An MP4 has its index at the end, unless it was saved for streaming.
bool has_passed_frames(const AVFormatContext& context) {
  if (context.pb == nullptr || context.pb->seekable != 0 || context.nb_streams == 0) return false;
  const AVIndexEntry* first = avformat_index_get_entry(context.streams[0], 0);
  return context.iformat == av_find_input_format("mp4") && first != nullptr && first->pos < avio_tell(context.pb);
}

}

Demuxer::Demuxer(const Location& location, const std::map<std::string, std::string>& options,
                 std::shared_ptr<const Interrupt> interrupt)
    : interrupt_(std::move(interrupt)) {
  if (asks_to_verify(options)) check_can_verify(location, options);
  clear_log();
  if (location.kind == Location::Kind::file) {
    open_container(location.address, options);
  } else {
    connection_ = std::make_shared<Connection>(location, options, interrupt_);
    context_ = {connection_, &connection_->context()};
  }
  index_came_late_ = has_passed_frames(*context_);
  holds_pictures_ = is_picture_stream(*context_, location.address, connection_ && connection_->live());
  if (!holds_pictures_ && !(connection_ && connection_->states_tracks())) probe_tracks();
}

void Demuxer::open_container(const std::string& path, const std::map<std::string, std::string>& options) {
  const AVInputFormat* format = open_file(path);
  std::map<std::string, std::string> all = options;
  // What a local playlist refers to must be local too.
  all.try_emplace("protocol_whitelist", "file,crypto,data");
  all.try_emplace("scan_all_pmts", "1");
  all.try_emplace("pattern_type", "none");
  Dictionary dictionary(all);

  AVFormatContext* context = allocated(avformat_alloc_context());
  context->interrupt_callback = {[](void* due) -> int { return static_cast<const Interrupt*>(due)->due(); },
                                 const_cast<Interrupt*>(interrupt_.get())};
  context->pb = file_->stream();
  const int status = avformat_open_input(&context, ("file:" + path).c_str(), format, dictionary.get());
  if (status == AVERROR_INVALIDDATA && format == av_find_input_format("mp4")) {
    fail(
        "it has no MP4 index (moov atom) that can be read: it is cut short or damaged, is still being recorded, or is "
        "no MP4 at all");
  }
  check(status, "cannot open it");
  context_.reset(context, Releaser<avformat_close_input>());
  for (const auto& [key, value] : options)
    if (dictionary.contains(key)) refuse("FFmpeg's {} reader has no option '{}'", context->iformat->name, key);
}

const AVInputFormat* Demuxer::open_file(const std::string& path) {
  const FileReader& file = file_.emplace(path, interrupt_);
  if (file.regular() && file.size() == 0) fail("the file is empty");
  if (const AVInputFormat* pictures = reader_of_pictures(*file.stream())) return pictures;
  int status = 0;
  const AVInputFormat* format = probe(file, path, status);
  if (status == AVERROR_INVALIDDATA) fail("it is no video or picture that FFmpeg knows");
  check(status, "cannot read it");
  // FFmpeg would draw a text file as the video of a terminal.
  if (std::string_view(format->name) == "tty") fail("it is text, not a video or a picture");
  return format;
}

void Demuxer::probe_tracks() {
  std::vector<AVDictionary*> options(context_->nb_streams);
  for (AVDictionary*& track : options) {
    av_dict_set_int(&track, "max_pixels", max_video_pixels, 0);
    // These frames are thrown away.
    av_dict_set(&track, "skip_loop_filter", "all", 0);
  }
  clear_log();
  const int status = avformat_find_stream_info(context_.get(), options.empty() ? nullptr : options.data());
  for (AVDictionary*& track : options) av_dict_free(&track);
  // A file that fails here may still have frames to give, and reading will meet the fault again.
  if (!file_) check(status, "cannot read it");
  logged_while_probing_ = logged_container_error();
}

AVStream* Demuxer::best_track(AVMediaType kind) const {
  const int index = av_find_best_stream(context_.get(), kind, -1, -1, nullptr, 0);
  if (index < 0) return nullptr;
  const auto moves = [kind](const AVStream* track) {
    return track->codecpar->codec_type == kind && (track->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
  };
  const std::span tracks(context_->streams, context_->nb_streams);
  const auto other = std::ranges::find_if(tracks, moves);
  return moves(tracks[index]) || other == tracks.end() ? tracks[index] : *other;
}

double Demuxer::rate_of(AVStream& track) const {
  const std::string_view name = context_->iformat->name;
  const AVRational stated = name == "h264" || name == "hevc" ? raw_stream_rate(track) : track.avg_frame_rate;
  const AVRational rate = stated.num > 0 ? stated : av_guess_frame_rate(context_.get(), &track, nullptr);
  // With nothing to go by, FFmpeg gives the rate of the clock.
  constexpr double implausible = 1000;
  return rate.num > 0 && rate.den > 0 && av_q2d(rate) < implausible ? av_q2d(rate) : 0;
}

bool Demuxer::has_timestamps() const {
  // FFmpeg 5.1 does not yet mark these two.
  const std::string_view name = context_->iformat->name;
  return (context_->iformat->flags & AVFMT_NOTIMESTAMPS) == 0 && !(file_ && (name == "h264" || name == "hevc"));
}

void Demuxer::select(const AVStream& track) {
  selected_ = track.index;
  if (connection_) connection_->select(track);
  for (AVStream* other : std::span(context_->streams, context_->nb_streams))
    if (other != &track) other->discard = AVDISCARD_ALL;
  FileBytes* bytes = connection_ ? connection_->file() : nullptr;
  check_.emplace(*context_, *context_->streams[selected_], file_ ? &*file_ : bytes);
  check_->note_log(logged_while_probing_);
}

bool Demuxer::read(AVPacket& packet) {
  int status = AVERROR_EXIT;
  while (connection_ || !interrupt_->due()) {
    clear_log();
    av_packet_unref(&packet);
    status = connection_ ? connection_->read(packet) : av_read_frame(context_.get(), &packet);
    if (check_) check_->note_log(logged_container_error());
    if (status == AVERROR(EAGAIN)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(4));
    } else if (status < 0) {
      break;
    } else if (packet.stream_index == selected_) {
      check_->note_packet(packet);
      if (!observer_) return true;
      observer_(packet, observed_++);
      packet.opaque = std::bit_cast<void*>(observed_);
      return true;
    }
  }
  note_end(status >= 0 ? AVERROR_EXIT : status);
  return false;
}

std::optional<Demuxer::Jump> Demuxer::find_jump(std::int64_t packet, double until, std::size_t margin) const {
  if (observer_ || context_->iformat != av_find_input_format("mp4")) return std::nullopt;
  AVStream* track = context_->streams[selected_];
  const auto entry = [track](std::int64_t number) { return avformat_index_get_entry(track, static_cast<int>(number)); };
  // A fragmented file states no count, and its index may have holes.
  const int count = avformat_index_get_entries_count(track);
  if (track->nb_frames < count || packet < 1 || packet >= count || entry(packet - 1)->pos != check_->last_position())
    return std::nullopt;
  const double limit = until / av_q2d(track->time_base);
  const std::int64_t file_size = file_->size();
  std::optional<Jump> found;
  Jump way{.packet = packet};
  for (; way.packet + std::int64_t(margin) < count; ++way.packet) {
    // The index has the times of decoding, which run ahead of those of display.
    if (static_cast<double>(entry(way.packet + std::int64_t(margin))->timestamp + 1) >= limit) break;
    const AVIndexEntry& next = *entry(way.packet);
    // Edits may repeat packets, and what lies beyond a cut was never there.
    if (next.pos <= entry(way.packet - 1)->pos || next.pos + next.size > file_size) break;
    if ((next.flags & AVINDEX_KEYFRAME) != 0) found = way;
    way.bytes += next.size;
    way.frames += next.size > 0 && (next.flags & AVINDEX_DISCARD_FRAME) == 0 ? 1 : 0;
  }
  return found;
}

bool Demuxer::jump(const Jump& jump, AVPacket& packet) {
  const AVIndexEntry target = *avformat_index_get_entry(context_->streams[selected_], static_cast<int>(jump.packet));
  if (av_seek_frame(context_.get(), selected_, target.timestamp, AVSEEK_FLAG_BACKWARD) < 0) return false;
  // It may land on the key frame before.
  while (read(packet))
    if (packet.pos >= target.pos) return packet.pos == target.pos;
  return false;
}

void Demuxer::note_end(int status) {
  if (check_) check_->note_end(status);
  if (index_came_late_ && !damage().empty())
    fail("its index comes after its frames, and this pipe or server cannot go back to them; give it as a file");
}

}
