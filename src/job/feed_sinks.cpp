#include "job/feed_sinks.hpp"

#include <algorithm>

#include "io/paths.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/file_sink.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sources/sources.hpp"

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

/// One save of one feed. Only its queue's writes use it.
class SaveWriter {
 public:
  SaveWriter(SaveSpec spec, io::FileSinkOptions options)
      : spec_(std::move(spec)), options_(std::move(options)), from_folder_(io::is_picture_set(options_.source.path)) {}

  io::FileSink& sink() {
    if (!sink_) sink_.emplace(spec_.output, spec_.path, options_);
    return *sink_;
  }

  /// `missed` frames came before it, which keep their rows in a `.npy`, unless that leaves rows out.
  void write(const FrameInfo& frame, std::int64_t missed, const Result* result) {
    for (std::int64_t i = 0; i < missed && !options_.skip_empty; ++i)
      sink().write(failed_frame(frame, "it was not saved"));
    if (result == nullptr) return;
    const Data& data = (*result)[spec_.output];
    const bool has_value = data.is_list() ? !data.list().empty() : !data.empty();
    on_first_value_ = has_value && !has_saved_ && !from_folder_;
    sink().write(*result);
    has_saved_ = has_saved_ || has_value;
    has_frames_ = true;
  }

  void finish() {
    finishing_ = true;
    // A resumed `.npy` that got no new row still gets its name back.
    if (options_.kept_rows > 0) sink().open_early();
    sink().finish();
  }

  bool has_written() const {
    const bool may_be_empty = options_.skip_empty || io::extension_of(spec_.path) == ".csv";
    return has_saved_ || options_.kept_rows > 0 || (may_be_empty && has_frames_);
  }

  /// If a video's first value is refused, so will the others be. Each picture of a folder is a case of its own.
  bool is_ended_by(const std::exception_ptr& error) const {
    return finishing_ || !sink_ || sink_->broken() || (on_first_value_ && is_usage_error(error));
  }

 private:
  SaveSpec spec_;
  io::FileSinkOptions options_;
  bool from_folder_;
  std::optional<io::FileSink> sink_;
  bool has_frames_ = false;
  bool has_saved_ = false;
  bool on_first_value_ = false;
  bool finishing_ = false;
};

}

struct FeedSinks::Save {
  Save(const SaveSpec& given, const io::FileSinkOptions& options, bool blocks, std::shared_ptr<Statistics> statistics)
      : spec(given),
        may_block(blocks),
        skips_empty(options.skip_empty),
        writer(std::make_shared<SaveWriter>(spec, options)),
        queue({.name = io::saving(spec.output),
               .capacity = result_queue_capacity,
               .may_block = may_block,
               .is_fatal = [writer = writer](const std::exception_ptr& error) { return writer->is_ended_by(error); }},
              std::move(statistics)) {}

  bool needs_index(const Result& result) const {
    return skips_empty && !result.error && !queue.failed() && !io::is_blank(result[spec.output]);
  }

  const SaveSpec& spec;
  bool may_block;
  /// Whether it is a `.npy` that leaves rows out, and how many it then has.
  bool skips_empty;
  std::int64_t rows = 0;
  std::shared_ptr<SaveWriter> writer;
  SinkQueue queue;
  /// The frames since the last that went into the queue.
  std::int64_t missed = 0;
};

FeedSinks::FeedSinks(Context& context, Options options, const std::atomic<bool>& cancelled)
    : context_(context), options_(options), cancelled_(cancelled) {}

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

  const std::string name = options_.named ? io::whole_name(info.name) : io::short_name(info.name, false);
  for (const SaveSpec& spec : context_.options.saves) {
    const bool may_block = io::may_block(io::filled(spec.path, {{io::source_field, name}}));
    options.skip_empty = context_.options.skip_empty && io::is_array_of_frames(spec.path, info);
    if (options.skip_empty) check_has_index(spec, context_);
    Save& save = saves_.emplace_back(spec, options, may_block, context_.statistics);
    save.missed = frames_before_opening_;
    if (!options.kept_rows) continue;
    for (const std::string& source : resume->saved) save.writer->sink().reserve(source);
  }
  remarks_.is_picture = info.single || io::is_picture_set(info.path);
  opened_ = true;
}

void FeedSinks::write(const Result& result, const SourceInfo& info, bool last) {
  const std::optional<Resume>& resume = context_.resume;
  const bool resumes_pictures = resume && !resume->live;
  if (!opened_ && result.error && resumes_pictures) return held_.push_back(result);
  if (!opened_ && !result.error) {
    open(info);
    for (Save& save : saves_)
      if (resumes_pictures) save.writer->sink().check(result);
    for (const Result& failed : std::exchange(held_, {})) pass_on(failed, false, false);
  }
  pass_on(result, info.live && !context_.options.keep_all, last);
}

void FeedSinks::pass_on(const Result& result, bool live, bool last) {
  last_frame_ = result;
  if (!opened_) ++frames_before_opening_;
  if (std::exchange(line_was_missed_, false)) count_dropped_line();
  const bool may_drop = live && !last;
  const bool line_fits = !may_drop || context_.sinks->has_room_for_line();
  // A line is the index of its frame's rows, so it takes room for the line and for all of them to write one.
  const auto is_full = [&](const Save& save) { return save.needs_index(result) && !save.queue.has_room(); };
  const bool rows_fit = !live || (line_fits && std::ranges::none_of(saves_, is_full));
  for (Save& save : saves_) write_to(save, result, live, rows_fit || !save.needs_index(result));
  collect_failures();
  if (!needs_line(result)) {
    context_.sinks->observe(result, remarks_, cancelled_);
    hold_back(result);
  } else if (line_fits) {
    write_line(result, may_drop);
  } else {
    line_was_missed_ = true;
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
  if (!live && !save.may_block) turn.lock();
  const auto write = [writer = save.writer, missed = save.missed, result] { writer->write(result, missed, &result); };
  if (has_room &&
      save.queue.push(result, write, weight_of(result), live ? WhenFull::drop : WhenFull::wait, cancelled_)) {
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

void FeedSinks::write_line(Result result, bool live) {
  result.dropped += std::exchange(dropped_, 0);
  result.gap += std::exchange(gap_, 0);
  // A frame's own error leaves no room for a save's.
  share_line(result, result.error ? io::Remarks{} : remarks_, live);
  if (!result.error) remarks_.unsaved = {};
  remarks_.rows.clear();
  held_back_.reset();
}

void FeedSinks::share_line(const Result& result, const io::Remarks& remarks, bool live) {
  context_.sinks->write_line(result, remarks, live, cancelled_);
  context_.sinks->publishers().write(result, remarks, options_.named, live, cancelled_);
}

/// Its drops and its gap go to the next line.
void FeedSinks::hold_back(const Result& result) {
  dropped_ += result.dropped;
  gap_ += result.gap;
  if (dropped_ == 0 && !line_was_missed_) return;
  Result& held = held_back_.emplace(result);
  held.dropped = 0;
  held.gap = 0;
}

/// A line that found no room counts as a dropped frame on the next.
void FeedSinks::count_dropped_line() {
  ++dropped_;
  ++dropped_lines_;
  context_.count_unwritten(options_.feed, "the results");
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

  if (held_back_) write_line(*held_back_, false);

  FrameInfo frame{.source = info.name, .feed = options_.feed};
  if (last_frame_) {
    frame.frame = last_frame_->frame;
    frame.time = last_frame_->time;
  }
  for (Save& save : saves_) {
    const auto finish = [writer = save.writer, missed = save.missed, frame] {
      writer->write(frame, missed, nullptr);
      writer->finish();
    };
    save.queue.close(frame, finish, cancelled_);
    if (!save.queue.failed() && save.writer->has_written())
      context_.statistics->add_written(save.writer->sink().name());
  }
  collect_failures();
  saves_.clear();
  if (!remarks_.unsaved.outputs.empty()) share_line(failed_frame(frame, remarks_.unsaved.message), remarks_, false);
  if (Summary* summary = context_.sinks->summary()) {
    SourceTotals totals = tally_.totals();
    totals.dropped += dropped_lines_ + dropped_at_end_;
    totals.errors += failed_saves_;
    summary->add(options_.feed, info.name, std::move(totals));
  }
}

bool FeedSinks::all_failed() const {
  const bool has_saves = !context_.options.saves.empty();
  if ((!has_saves && !context_.sinks->any()) || context_.sinks->any_working()) return false;
  return !has_saves || (opened_ && std::ranges::all_of(saves_, [](const Save& save) { return save.queue.failed(); }));
}

}
