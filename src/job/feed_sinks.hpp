#pragma once

#include <list>

#include "job/context.hpp"
#include "job/feed_clips.hpp"
#include "job/save_writer.hpp"

namespace skerry::job {

/// Where one feed's results go: into its own saved files, and then into the sinks that all feeds share. A save that
/// fails is told on the feed's next line of results, which for a file is that frame's own.
class FeedSinks {
 public:
  struct Options {
    int feed = 0;
    /// Whether the user named the feed, and whether it came after the job's start.
    bool named = false;
    bool added_later = false;
  };

  /// It does not wait for a sink once `cancelled` is set.
  FeedSinks(Context& context, Options options, const std::atomic<bool>& cancelled);
  FeedSinks(const FeedSinks&) = delete;
  FeedSinks& operator=(const FeedSinks&) = delete;
  ~FeedSinks();

  /// `last` is for the error that ended the source, which is never dropped. It throws only to refuse an option.
  void write(const Result& result, const SourceInfo& info, bool last);
  /// For frames after the last result, which only the totals can count.
  void add_dropped_at_end(std::int64_t frames);
  /// Finishes the files. A feed that gave no good frame leaves none.
  void finish(const SourceInfo& info);

  /// Whether there are sinks, and every one has failed.
  bool all_failed() const;
  /// For the feed's first sequence, if clips are copied from it.
  std::shared_ptr<PacketTap> packet_tap() const { return clips_.tap(); }

 private:
  struct Save;

  void open(const SourceInfo& info);
  Save& add_segmented(const SaveSpec& spec, const io::FileSinkOptions& options);
  void add_relay(const SaveSpec& spec, const SaveOptions& options);
  void advance_clock(const Result& result, const SourceInfo& info, bool live);
  void pass_on(const Result& result, bool live, bool last);
  void write_to(Save& save, const Result& result, bool live, bool has_room);
  void collect_failures();
  bool needs_line(const Result& result) const;
  void write_line(Result result, bool live, bool fits = true);
  void hold_back(const Result& result);
  io::Remarks remarks_on(const Result& result) const;

  Context& context_;
  const Options options_;
  const std::atomic<bool>& cancelled_;
  FeedClips clips_{context_, options_.feed, options_.named, cancelled_};
  /// They are opened with the first good frame, since only then is a camera's rate known.
  std::list<Save> saves_;
  bool opened_ = false;
  std::int64_t frames_before_opening_ = 0;
  /// A resume changes no file until a good frame has shown that it fits them. These are the failed ones before it.
  std::vector<Result> held_;

  /// Only where a name holds `{time}`: the present frame's moment, and that of its segment's first.
  std::shared_ptr<io::Segmenter> segmenter_;
  std::optional<io::FrameClock> clock_;
  io::Moment moment_;
  io::Moment segment_start_;
  std::int64_t frames_before_segment_ = 0;

  std::optional<FrameInfo> last_frame_;
  /// For the next line of results.
  io::Remarks remarks_;
  std::int64_t dropped_ = 0;
  double gap_ = 0;
  /// The last frame, if it got no line and there are drops to tell. Should the feed end there, it gets one after all.
  std::optional<Result> held_back_;
  /// The last line, if the file of results had no room for it. That too is written should the feed end there.
  std::optional<Result> missed_line_;
  Tally tally_;
  /// For the summary: what went wrong in the sinks, which the results that `tally_` sees do not tell.
  std::int64_t dropped_lines_ = 0;
  std::int64_t dropped_at_end_ = 0;
  std::int64_t failed_saves_ = 0;
};

}
