// Saves a video. The first picture settles its appearance. Each picture is then fitted to that, placed on the timeline
// and encoded, and the sound up to that position follows it into the muxer.
#include <cmath>
#include <utility>

#include "io/sinks/picture.hpp"
#include "io/sinks/video/frame_fitter.hpp"
#include "io/sinks/video/sound.hpp"
#include "io/sinks/video/timeline.hpp"
#include "io/sinks/video/video_encoder.hpp"
#include "io/sinks/writers.hpp"
#include "io/sources/sources.hpp"

namespace skerry::io {
namespace {

/// A frame of the source. One without a picture still shows how the clock goes.
struct Entry {
  Timeline::Stamp stamp;
  std::int64_t number = 0;
  FramePtr picture;
};

/// A video from its first picture on.
class Video {
 public:
  Video(const VideoFormat& format, Muxer& muxer, const SaveOptions& options, SegmentLink& link, const Image& first,
        const FrameInfo& frame)
      : source_(options.source),
        link_(link),
        muxer_(muxer),
        period_(1 / (source_.rate > 0 ? source_.rate : default_rate)),
        clock_may_jump_(frame.tags && frame.tags->clock_may_jump),
        file_(open_source()),
        time_base_(choose_time_base(format)),
        look_(appearance_of(first, source_.single || is_picture_set(source_.path) ? nullptr : frame.tags.get(),
                            format.has_orientation)),
        fitter_(look_),
        encoder_(format.video, look_, time_base_, 1 / period_, options),
        track_(muxer.add_track(time_base_)),
        timeline_({.origin = find_origin(frame), .period = period_, .has_strays = file_ != nullptr},
                  ClockJumps(clock_may_jump_, file_ ? file_->path() : "", period_)) {
    encoder_.describe(track_);
    if (file_) {
      find_end(frame.time);
      sound_.add_tracks(*file_, format, muxer, timeline_.offset(), is_part());
    }
    muxer.start();
  }

  void write(const std::optional<Image>& picture, const FrameInfo& frame) {
    Entry entry{{frame.time, frame.utc}, frame.frame, picture ? fitter_.fit(*picture) : nullptr};
    if (doubtful_) place(*std::exchange(doubtful_, {}), &entry.stamp);
    if (timeline_.is_doubtful(entry.stamp)) {
      doubtful_ = std::move(entry);
    } else {
      place(std::move(entry), nullptr);
    }
  }

  void finish() {
    if (doubtful_) place(*std::exchange(doubtful_, {}), nullptr);
    encoder_.finish();
    write_packets();
    if (!sound_.empty()) {
      sound_.write_until(sound_end(timeline_.position()), timeline_.offset());
      sound_.finish();
    }
    muxer_.finish();
  }

 private:
  SourceFile* open_source() {
    if (!link_.file) link_.file = SourceFile::open(source_, clock_may_jump_ ? longest_broadcast_pause : longest_pause);
    return link_.file.get();
  }

  /// The sound may go on after the last frame, but not into the next segment, nor after a run that was stopped early.
  double sound_end(double last) {
    if (link_.rest) return last + *link_.rest;
    return was_stopped_early() ? last + duration_at(last) : part_end_;
  }

  /// The source's own keeps its times exact.
  AVRational choose_time_base(const VideoFormat& format) const {
    return file_ && file_->time_base().den <= format.clock_rate ? file_->time_base() : AVRational{1, format.clock_rate};
  }

  /// Whether the video starts in the middle of the file.
  bool is_part() const { return source_.start > 0 || file_->seam() > 0; }
  bool is_thinned() const { return source_.rate > 0 && source_.rate < file_->rate(); }

  /// A whole file starts with its first sound, if that comes first.
  double find_origin(const FrameInfo& first) {
    if (!file_) return first.time;
    file_->find(first.frame, first.time);
    const std::optional<double> start = file_->start();
    if (is_part() || !start) return first.time;
    // What lies before 0 only lets a decoder settle, unless the clock is about to wrap.
    return std::min(first.time, clock_may_jump_ ? *start : std::max(0.0, *start));
  }

  /// Turns `--end` and the file's length, which count from the file's first frame, into positions.
  void find_end(double first_time) {
    // Our first frame comes at `--start` or after it. Behind a seam, its timestamp cannot say by how much.
    double elapsed = source_.start;
    if (file_->seam() == 0) elapsed = std::max(elapsed, first_time - file_->video_start().value_or(first_time));
    const double file_start = first_time + timeline_.offset() - elapsed;
    part_end_ = file_start + source_.end;
    // At a lower rate, the last frame would outlast the file too.
    const double length = file_->length().value_or(0);
    video_end_ = length > 0 && is_thinned() ? std::min(part_end_, file_start + length) : part_end_;
  }

  void place(Entry entry, const Timeline::Stamp* next) {
    const double time = entry.stamp.time;
    const Timeline::Step step = timeline_.step_to(entry.stamp, next);
    const double earliest = step == Timeline::Step::jump ? sound_.earliest_after_jump(time) : 0;
    const double position = timeline_.advance(entry.stamp, step, earliest);
    if (entry.picture) encode(std::move(entry.picture), ticks_of(position));
    if (sound_.empty()) return;
    sound_.write_until(timeline_.position(), timeline_.offset());
    file_->follow(entry.number, time);
    follows_omission_ = entry.number > last_number_ + 1;
    last_number_ = entry.number;
  }

  void encode(FramePtr picture, std::int64_t pts) {
    // MP4 has 31 bits for a frame's duration, so a frame that stands for longer is repeated.
    const std::int64_t longest = std::max<std::int64_t>(1, ticks_of(longest_pause));
    while (last_picture_ && pts - last_pts_ > longest) {
      encoder_.send(*last_picture_, last_pts_ += longest);
      write_packets();
    }
    last_pts_ = std::max(pts, last_pts_ + 1);
    last_picture_ = std::move(picture);
    encoder_.send(*last_picture_, last_pts_);
    write_packets();
  }

  void write_packets() {
    while (AVPacket* packet = encoder_.receive()) {
      // A frame lasts until the next, so this matters only for the last.
      const double position = static_cast<double>(packet->pts) * av_q2d(time_base_);
      packet->duration = std::max<std::int64_t>(1, ticks_of(duration_at(position)));
      muxer_.write(*packet, time_base_, track_);
    }
  }

  /// Of a last frame, which must not outlast the part that was asked for.
  double duration_at(double position) const {
    const double left = video_end_ - position;
    return std::min({period_, longest_pause, left > 0 ? left : period_});
  }

  /// Whether the file has a further frame that the run would have got.
  bool was_stopped_early() {
    // A frame's second field may be a packet of its own.
    const double next = timeline_.time() + (is_thinned() ? period_ : 0.75 * period_);
    // A sink is not told of `--keyframes`, but then the count of frames is unknown, and their numbers have gaps.
    const bool key_frames_only = source_.frames == 0 && follows_omission_;
    return file_->has_frame_between(next, part_end_ - timeline_.offset() - 1e-6, key_frames_only);
  }

  std::int64_t ticks_of(double seconds) const { return std::llround(seconds / av_q2d(time_base_)); }

  SourceInfo source_;
  SegmentLink& link_;
  Muxer& muxer_;
  double period_;
  bool clock_may_jump_;
  SourceFile* file_;
  AVRational time_base_;
  Appearance look_;
  FrameFitter fitter_;
  VideoEncoder encoder_;
  AVStream& track_;
  Timeline timeline_;
  Sound sound_;

  /// Positions: where the part that was asked for ends, and where its last frame must.
  double part_end_ = INFINITY;
  double video_end_ = INFINITY;
  /// It waits for the next frame to show what its timestamp means.
  std::optional<Entry> doubtful_;
  FramePtr last_picture_;
  std::int64_t last_pts_ = -1;
  std::int64_t last_number_ = -1;
  bool follows_omission_ = false;
};

class VideoWriter : public Writer {
 public:
  VideoWriter(const std::string& path, SaveOptions options, std::shared_ptr<SegmentLink> link)
      : format_(*video_format_of(path)),
        options_(std::move(options)),
        link_(std::move(link)),
        muxer_(format_.open(path)) {}

  /// Empty data stands for a failed frame, whose time is not known.
  void write(const Data& data, double time) override {
    if (!data.empty()) write_frame(data, {.time = time});
  }

  void write_output(const Result& result, const std::string& output) override { write_frame(result[output], result); }

  void finish() override {
    if (!video_) fail_without_value();
    clear_log();
    video_->finish();
  }

  void keep_unfinished() override { muxer_->keep_unfinished(); }

 private:
  void write_frame(const Data& data, FrameInfo frame) {
    std::optional<Image> picture;
    if (!data.empty()) picture = picture_of(data);
    clear_log();
    if (!video_) {
      // A frame that was left undecoded has no tags.
      if (frame.tags) tags_ = frame.tags;
      if (!picture) return;
      frame.tags = tags_;
      if (!std::isfinite(frame.time)) frame.time = 0;
      video_.emplace(format_, *muxer_, options_, *link_, *picture, frame);
    }
    video_->write(picture, frame);
  }

  const VideoFormat& format_;
  SaveOptions options_;
  std::shared_ptr<SegmentLink> link_;
  std::unique_ptr<Muxer> muxer_;
  std::shared_ptr<const FrameTags> tags_;
  std::optional<Video> video_;
};

}

std::unique_ptr<Writer> video_writer(const std::string& path, const SaveOptions& options) {
  return video_segment_writer(path, options, std::make_shared<SegmentLink>());
}

std::unique_ptr<Writer> video_segment_writer(const std::string& path, const SaveOptions& options,
                                             std::shared_ptr<SegmentLink> link) {
  return std::make_unique<VideoWriter>(path, options, std::move(link));
}

}
