#include "job/feed_sinks.hpp"

#include <algorithm>

#include "io/paths.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/file_sink.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/segmenter.hpp"
#include "io/sources/sources.hpp"
#include "job/recording.hpp"

namespace skerry::job {
namespace {

using WhenFull = SinkQueue::WhenFull;
using SavedRow = decltype(io::Remarks::rows)::value_type;

Result failed_frame(const FrameInfo& frame, const std::string& message) {
  Result result;
  static_cast<FrameInfo&>(result) = frame;
  result.error = std::make_exception_ptr(Error(message));
  return result;
}

void check_has_index(const SaveSpec& array, const Context& context) {
  const bool for_scoring = context.format == io::Format::coco || context.format == io::Format::mot;
  if (!context.options.pull && (context.options.results.empty() || for_scoring))
    refuse(
        "{}: with --skip-empty, only the results say which frame each row is of; add --results with a .jsonl or a .csv",
        array.path);
}

}

struct FeedSinks::Save {
  Save(const SaveSpec& given, std::shared_ptr<SaveWriter> made, bool blocks, std::shared_ptr<Statistics> statistics,
       SinkQueue::Write when_idle = {})
      : spec(given),
        may_block(blocks),
        writer(std::move(made)),
        queue({.name = io::saving(spec.output),
               .capacity = result_queue_capacity,
               .may_block = may_block,
               .is_fatal = [writer = writer](const std::exception_ptr& error) { return writer->is_ended_by(error); },
               .when_idle = std::move(when_idle)},
              std::move(statistics)) {}

  bool needs_index(const Result& result) const {
    return skips_empty && !result.error && !queue.failed() && !io::is_blank(result[spec.output]);
  }

  const SaveSpec& spec;
  bool may_block;
  /// A relay has a queue of its own, so its writes run on the feed's thread.
  bool is_relay = false;
  bool is_segmented = false;
  /// Whether it is a `.npy` that leaves rows out, and how many it or its segment then has.
  bool skips_empty = false;
  std::int64_t rows = 0;
  std::shared_ptr<SaveWriter> writer;
  SinkQueue queue;
  /// The frames since the last that went into the queue.
  std::int64_t missed = 0;
};

FeedSinks::FeedSinks(Context& context, Options options, const std::atomic<bool>& cancelled)
    : context_(context), options_(options), cancelled_(cancelled) {
  if (uses_time(context.options)) segmenter_ = std::make_shared<io::Segmenter>(context.options.segment);
}

FeedSinks::~FeedSinks() = default;

void FeedSinks::open(const SourceInfo& info) {
  using Numbering = io::FileSinkOptions::Numbering;
  const std::optional<Resume>& resume = context_.resume;
  io::FileSinkOptions options{
      {.source = info, .quality = context_.options.quality, .threads = context_.codec_threads(context_.open_feeds)}};
  options.guard = context_.guard;
  options.named = options_.named;
  if (options_.added_later) options.numbering = Numbering::if_claimed;
  if (resume && resume->live) options.numbering = Numbering::if_it_exists;
  if (resume && !resume->live) options.kept_rows = resume->lines;
  options.start = segment_start_;

  const std::string name = options_.named ? io::whole_name(info.name) : io::short_name(info.name, false);
  for (const SaveSpec& spec : context_.options.saves) {
    if (io::is_relay(spec.path)) {
      add_relay(spec, options);
      continue;
    }
    const bool may_block = io::may_block(io::filled(spec.path, {{io::source_field, name}}));
    options.skip_empty = context_.options.skip_empty && io::is_array_of_frames(spec.path, info);
    if (options.skip_empty) check_has_index(spec, context_);
    Save& save = io::is_segmented(spec.path, info)
                     ? add_segmented(spec, options)
                     : saves_.emplace_back(spec, file_save(spec, options), may_block, context_.statistics);
    save.skips_empty = options.skip_empty;
    save.missed = frames_before_opening_ - (save.is_segmented ? frames_before_segment_ : 0);
    if (!options.kept_rows) continue;
    for (const std::string& source : resume->saved) save.writer->reserve(source);
  }
  remarks_.is_picture = info.single || io::is_picture_set(info.path);
  opened_ = true;
}

FeedSinks::Save& FeedSinks::add_segmented(const SaveSpec& spec, const io::FileSinkOptions& options) {
  const bool rotates = context_.options.segment > 0;
  const std::shared_ptr<SaveWriter> writer = segmented_save(spec, options, rotates, context_.disk);
  SinkQueue::Write when_idle;
  if (rotates && segment_start_.is_utc) {
    when_idle = [writer, segmenter = segmenter_] {
      if (segmenter->has_lapsed()) writer->cut({});
    };
  }
  Save& save = saves_.emplace_back(spec, writer, false, context_.statistics, std::move(when_idle));
  save.is_segmented = true;
  return save;
}

void FeedSinks::add_relay(const SaveSpec& spec, const SaveOptions& options) {
  io::RelayOptions relay{options, options_.named};
  relay.note = [reporter = context_.reporter](const std::string& text) { reporter->note(text); };
  relay.on_left_out = [statistics = context_.statistics, feed = options_.feed] { statistics->add_unwritten(feed); };
  relay.cancelled = &cancelled_;
  saves_.emplace_back(spec, relay_save(spec, std::move(relay)), false, context_.statistics).is_relay = true;
}

/// Finds the frame's moment, and has the saves end their segments if it begins another.
void FeedSinks::advance_clock(const Result& result, const SourceInfo& info, bool live) {
  if (!clock_) clock_.emplace(info);
  moment_ = clock_->at(result);
  // The places in several recordings have no common order.
  remarks_.moment = moment_.is_utc || context_.feed_count == 1 ? moment_ : io::Moment::now();
  if (!segmenter_->begins_segment(moment_)) return;
  segment_start_ = moment_;
  frames_before_segment_ = frames_before_opening_;
  for (Save& save : saves_) {
    if (!save.is_segmented) continue;
    std::unique_lock turn(context_.saving, std::defer_lock);
    if (!live) turn.lock();
    const auto push = [&](SinkQueue::Write write) {
      save.queue.push(*last_frame_, std::move(write), 0, live ? WhenFull::exceed : WhenFull::wait, cancelled_);
    };
    if (const std::int64_t missed = std::exchange(save.missed, 0); missed > 0)
      push([writer = save.writer, frame = *last_frame_, missed] { writer->skip(frame, missed); });
    push([writer = save.writer, next = moment_] { writer->cut(next); });
    save.rows = 0;
  }
}

void FeedSinks::write(const Result& result, const SourceInfo& info, bool last) {
  const bool live = info.live && !context_.options.keep_all;
  if (segmenter_) advance_clock(result, info, live);
  const std::optional<Resume>& resume = context_.resume;
  const bool resumes_pictures = resume && !resume->live;
  if (!opened_ && result.error && resumes_pictures) return held_.push_back(result);
  if (!opened_ && !result.error) {
    open(info);
    for (Save& save : saves_)
      if (resumes_pictures) save.writer->check(result);
    for (const Result& failed : std::exchange(held_, {})) pass_on(failed, false, false);
  }
  clips_.write(result, info);
  pass_on(result, live, last);
}

void FeedSinks::pass_on(const Result& result, bool live, bool last) {
  last_frame_ = result;
  if (!opened_) ++frames_before_opening_;
  const bool may_drop = live && !last;
  const bool line_fits = !may_drop || context_.sinks->has_room_for_line();
  // A line is the index of its frame's rows, so it takes room for the line and for all of them to write one.
  const auto is_full = [&](const Save& save) { return save.needs_index(result) && !save.queue.has_room(); };
  const bool rows_fit = !live || (line_fits && std::ranges::none_of(saves_, is_full));
  for (Save& save : saves_) write_to(save, result, live, rows_fit || !save.needs_index(result));
  collect_failures();
  if (needs_line(result)) {
    write_line(result, may_drop, line_fits);
  } else {
    context_.sinks->observe(result, remarks_, live, cancelled_);
    hold_back(result);
  }
  if (context_.sinks->summary() != nullptr) tally_.add(result);
  context_.sinks->write_to_users(result, may_drop ? WhenFull::drop : WhenFull::wait, cancelled_);
  context_.sinks->report_failures();
}

void FeedSinks::write_to(Save& save, const Result& result, bool live, bool has_room) {
  if (result.error) {
    ++save.missed;
    return;
  }
  // Such a write runs on this thread.
  std::unique_lock turn(context_.saving, std::defer_lock);
  if (!live && !save.may_block && !save.is_relay) turn.lock();
  const auto write = [writer = save.writer, missed = save.missed, result, moment = moment_] {
    writer->skip(result, missed);
    writer->write(result, moment);
  };
  const WhenFull when_full = live && !save.is_relay ? WhenFull::drop : WhenFull::wait;
  if (has_room && save.queue.push(result, write, weight_of(result), when_full, cancelled_)) {
    save.missed = 0;
    if (!save.needs_index(result)) return;
    // An output may be saved twice. The line then tells of the first file, and the other has the same rows.
    if (std::ranges::count(remarks_.rows, save.spec.output, &SavedRow::first) == 0)
      remarks_.rows.emplace_back(save.spec.output, save.rows);
    ++save.rows;
  } else {
    ++save.missed;
    context_.count_unwritten(options_.feed, io::saving(save.spec.output));
  }
}

void FeedSinks::collect_failures() {
  io::Unsaved& unsaved = remarks_.unsaved;
  for (Save& save : saves_) {
    for (const Failure& failure : save.queue.take_failures()) {
      // An output that its file can never hold is a wrong option. With no other feed to go on for, that ends the job.
      if (context_.feed_count == 1 && !context_.options.keep_open && is_usage_error(failure.error) &&
          save.queue.failed() && !save.writer->has_written())
        std::rethrow_exception(failure.error);
      context_.report_sink_failure(failure);
      ++failed_saves_;
      if (std::ranges::count(unsaved.outputs, save.spec.output) > 0) continue;
      unsaved.outputs.push_back(save.spec.output);
      unsaved.message += (unsaved.message.empty() ? "" : "; and ") + failure.message;
    }
  }
}

bool FeedSinks::needs_line(const Result& result) const {
  const JobOptions& options = context_.options;
  if (!options.skip_empty || result.error || result.gap > 0 || gap_ > 0 || !remarks_.unsaved.outputs.empty())
    return true;
  if (std::ranges::any_of(saves_, [&](const Save& save) { return save.needs_index(result); })) return true;
  // A picture to look at is there on every frame, so images count only if there is nothing else.
  const bool images_count = io::shown_outputs(result, options.omit).empty();
  for (std::size_t place = 0; place < result.outputs().size(); ++place) {
    const bool omitted = std::ranges::count(options.omit, result.names()[place]) > 0;
    const bool counts = !omitted && (images_count || result.type(place).kind() != Kind::image);
    if (counts && !io::is_blank(result.outputs()[place])) return true;
  }
  return false;
}

/// A line that the file has no room for is still published. In the file it counts as a dropped frame on the next.
void FeedSinks::write_line(Result result, bool live, bool fits) {
  result.dropped += std::exchange(dropped_, 0);
  result.gap += std::exchange(gap_, 0);
  held_back_.reset();
  const io::Remarks remarks = remarks_on(result);
  context_.sinks->publish_line(result, remarks, options_.named, live, cancelled_);
  if (const std::optional<Result> missed = std::exchange(missed_line_, {})) {
    result.dropped += missed->dropped + 1;
    result.gap += missed->gap;
    ++dropped_lines_;
    context_.count_unwritten(options_.feed, "the results");
  }
  if (!fits) {
    missed_line_ = std::move(result);
    return;
  }
  context_.sinks->write_line(result, remarks, live, cancelled_);
  if (!result.error) remarks_.unsaved = {};
  remarks_.rows.clear();
}

/// A frame's own error leaves no room for a save's.
io::Remarks FeedSinks::remarks_on(const Result& result) const {
  return result.error ? io::Remarks{.moment = remarks_.moment} : remarks_;
}

/// Its drops and its gap go to the next line.
void FeedSinks::hold_back(const Result& result) {
  dropped_ += result.dropped;
  gap_ += result.gap;
  if (dropped_ == 0) return;
  Result& held = held_back_.emplace(result);
  held.dropped = 0;
  held.gap = 0;
}

void FeedSinks::add_dropped_at_end(std::int64_t frames) {
  dropped_at_end_ += frames;
  context_.statistics->add_dropped(options_.feed, frames);
}

void FeedSinks::finish(const SourceInfo& info) {
  const std::optional<Resume>& resume = context_.resume;
  // With no good frame left to do, the earlier run's files are finished as they are.
  const bool completes = !opened_ && resume && !resume->live && !cancelled_;
  if (completes && resume->lines > 0) open(info);
  if (completes)
    for (const Result& failed : held_) pass_on(failed, false, false);

  if (const std::optional<Result> missed = std::exchange(missed_line_, {})) {
    context_.sinks->write_line(*missed, remarks_on(*missed), false, cancelled_);
    if (!missed->error) remarks_.unsaved = {};
  }
  if (held_back_) write_line(*held_back_, false);
  clips_.finish();

  FrameInfo frame{.source = info.name, .feed = options_.feed};
  if (last_frame_) {
    frame.frame = last_frame_->frame;
    frame.time = last_frame_->time;
  }
  for (Save& save : saves_) {
    const auto finish = [writer = save.writer, missed = save.missed, frame] {
      writer->skip(frame, missed);
      writer->finish();
    };
    save.queue.close(frame, finish, cancelled_);
    if (!save.queue.failed() && save.writer->has_written()) context_.statistics->add_written(save.writer->name());
  }
  collect_failures();
  saves_.clear();
  if (!remarks_.unsaved.outputs.empty()) {
    const Result unsaved = failed_frame(frame, remarks_.unsaved.message);
    context_.sinks->publish_line(unsaved, remarks_, options_.named, false, cancelled_);
    context_.sinks->write_line(unsaved, remarks_, false, cancelled_);
  }
  if (Summary* summary = context_.sinks->summary()) {
    SourceTotals totals = tally_.totals();
    totals.dropped += dropped_lines_ + dropped_at_end_;
    totals.errors += failed_saves_;
    summary->add(options_.feed, info.name, std::move(totals));
  }
}

bool FeedSinks::all_failed() const {
  if (clips_.any_working() || context_.sinks->any_working()) return false;
  const bool has_saves = !context_.options.saves.empty();
  if (!has_saves && !context_.sinks->any()) return !context_.options.clips.empty();
  return !has_saves || (opened_ && std::ranges::all_of(saves_, [](const Save& save) { return save.queue.failed(); }));
}

}
