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

void check_has_index(const SaveSpec& array, const JobOptions& options) {
  const bool for_scoring = options.results_format == "coco" || options.results_format == "mot";
  if (!options.pull && (options.results.empty() || for_scoring))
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
    if (options.skip_empty) check_has_index(spec, context_.options);
    Save& save = saves_.emplace_back(spec, options, may_block, context_.statistics);
    save.missed = frames_before_opening_;
    if (!options.kept_rows) continue;
    for (const std::string& source : resume->saved) save.writer->sink().reserve(source);
  }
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
  for (Save& save : saves_) write_to(save, result, live);
  collect_failures();
  const WhenFull when_full = live && !last ? WhenFull::drop : WhenFull::wait;
  if (can_leave_out(result)) {
    context_.sinks->leave_out(result, cancelled_);
    dropped_ += result.dropped;
    if (dropped_ > 0) left_out_.emplace(result).dropped = 0;
  } else {
    write_line(result, when_full);
  }
  if (context_.sinks->summary() != nullptr) tally_.add(result);
  context_.sinks->write_to_users(result, when_full, cancelled_);
  context_.sinks->report_failures();
}

void FeedSinks::write_to(Save& save, const Result& result, bool live) {
  if (result.error) {
    ++save.missed;
    return;
  }
  // Such a write runs on this thread.
  std::unique_lock turn(context_.saving, std::defer_lock);
  if (!live && !save.may_block) turn.lock();
  const auto write = [writer = save.writer, missed = save.missed, result] { writer->write(result, missed, &result); };
  if (save.queue.push(result, write, weight_of(result), live ? WhenFull::drop : WhenFull::wait, cancelled_)) {
    save.missed = 0;
    if (!save.skips_empty || save.queue.failed() || io::is_blank(result[save.spec.output])) return;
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
      if (std::ranges::count(unsaved.outputs, save.spec.output) > 0) continue;
      unsaved.outputs.push_back(save.spec.output);
      unsaved.message += (unsaved.message.empty() ? "" : "; and ") + failure.message;
    }
  }
}

bool FeedSinks::can_leave_out(const Result& result) const {
  if (!context_.options.skip_empty || result.error || result.gap > 0 || gap_ > 0) return false;
  if (!remarks_.unsaved.outputs.empty() || !remarks_.rows.empty()) return false;
  // A picture to look at is there on every frame, so images count only if there is nothing else.
  const std::vector<std::size_t> shown = io::shown_outputs(result, context_.options.omit);
  if (shown.empty()) return std::ranges::all_of(result.outputs(), io::is_blank);
  return std::ranges::all_of(shown, [&](std::size_t place) { return io::is_blank(result.outputs()[place]); });
}

void FeedSinks::write_line(Result result, WhenFull when_full) {
  // A line that is dropped counts as a dropped frame on the next. A frame's own error leaves no room for a save's.
  result.dropped += std::exchange(dropped_, 0);
  result.gap += std::exchange(gap_, 0);
  if (context_.sinks->write_line(result, result.error ? io::Remarks{} : remarks_, when_full, cancelled_)) {
    if (!result.error) remarks_.unsaved = {};
  } else {
    dropped_ = result.dropped + 1;
    gap_ = result.gap;
  }
  remarks_.rows.clear();
  left_out_.reset();
}

void FeedSinks::finish(const SourceInfo& info) {
  const std::optional<Resume>& resume = context_.resume;
  // With no good frame left to do, the earlier run's files are finished as they are.
  const bool completes = !opened_ && resume && !resume->live && !cancelled_;
  if (completes && resume->lines > 0) open(info);
  if (completes)
    for (const Result& failed : held_) pass_on(failed, false, false);

  if (left_out_) write_line(*left_out_, WhenFull::wait);
  if (Summary* summary = context_.sinks->summary()) summary->add(options_.feed, info.name, tally_.finish());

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
  if (!remarks_.unsaved.outputs.empty())
    context_.sinks->write_line(failed_frame(frame, remarks_.unsaved.message), remarks_, WhenFull::wait, cancelled_);
}

bool FeedSinks::all_failed() const {
  const bool has_saves = !context_.options.saves.empty();
  if ((!has_saves && !context_.sinks->any()) || context_.sinks->any_working()) return false;
  return !has_saves || (opened_ && std::ranges::all_of(saves_, [](const Save& save) { return save.queue.failed(); }));
}

}
