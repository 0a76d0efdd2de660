// The job behind a `skerry.Stream`, with its sources and results.
#include <strings.h>

#include <algorithm>
#include <mutex>

#include "running.hpp"
#include "skerry/job.hpp"
#include "skerry/notes.hpp"
#include "skerry/push_source.hpp"

namespace skerry::python {
namespace {

using std::chrono::milliseconds;

Mailbox<std::string>& notes = *new Mailbox<std::string>;

/// Frames that a Python thread pushes.
class PythonSource : public PushSource {
 public:
  explicit PythonSource(SourceInfo info) : PushSource(info.name, info.live), info_(std::move(info)) {}

  SourceInfo info() const override { return info_; }
  std::optional<Frame> read() override {
    std::optional<Frame> frame = PushSource::read();
    const std::scoped_lock lock(mutex_);
    if (!frame && !failure_.empty()) throw Error(failure_);
    return frame;
  }
  /// Ends after the frames that were pushed, with an error unless `failure` is empty.
  void end(std::string failure) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::move(failure);
    close();
  }

 private:
  SourceInfo info_;
  std::mutex mutex_;
  std::string failure_;
};

PythonSource& pushed(const SourceSpec& spec) { return dynamic_cast<PythonSource&>(*spec.source); }

FeedSpec feed_of(std::vector<SourceSpec> sources) {
  FeedSpec feed;
  feed.sources = std::move(sources);
  return feed;
}

/// Whether a file needs this output's objects as JSON, which may take long to make.
bool is_written_as_text(const std::string& output, const JobOptions& options) {
  const auto is_its_table = [&](const SaveSpec& save) {
    return save.output == output && save.path.size() >= 4 && strcasecmp(&save.path[save.path.size() - 4], ".csv") == 0;
  };
  const bool has_lines = !options.results.empty() || !options.publish.empty();
  const bool in_results = has_lines && std::ranges::count(options.omit, output) == 0;
  return in_results || !options.summary.empty() || std::ranges::any_of(options.saves, is_its_table);
}

class JobHandle : public Running<Job> {
 public:
  JobHandle(const Pipeline& pipeline, const std::vector<std::vector<SourceSpec>>& sources, JobOptions options)
      : files_(options) {
    options.pull = true;
    options.note = add_note;
    // The failures of frames and of sources come as results.
    options.on_failure = [failures = sink_failures_](const Failure& failure) {
      if (failure.scope == Failure::Scope::sink) failures->add(failure.error);
    };
    start(pipeline, feeds_of(sources), std::move(options));
  }

  /// Tells too whether the job has ended.
  std::pair<std::optional<Result>, bool> pull(int patience) {
    if (!job_) return {std::nullopt, true};
    return with_job([&](Job& job) {
      std::optional<Result> result = job.pull(milliseconds(patience));
      if (result && !result->error) prepare_to_give(*result, job);
      const bool ended = !result && job.wait({});
      return std::pair(std::move(result), ended);
    });
  }

  int add(const std::vector<SourceSpec>& sources) {
    if (!job_)
      throw UsageError("the stream is closed, so it takes no more feeds; with keep_open=True it waits for them");
    return with_job([&](Job& job) { return job.add(feed_of(sources)); });
  }
  void remove(int feed) {
    if (job_) with_job([&](Job& job) { job.remove(feed); });
  }
  std::vector<Type> input_types(int feed) {
    const std::scoped_lock lock(types_mutex_);
    return input_types_.at(feed);
  }

 private:
  /// A result outlives the job, and is the caller's to change while the job's sinks are still to write it.
  void prepare_to_give(const Result& result, const Job& job) {
    for (std::size_t place = 0; place < result.outputs().size(); ++place)
      if (is_written_as_text(result.names()[place], files_)) freeze_json(result.outputs()[place]);
    const std::scoped_lock lock(types_mutex_);
    if (!input_types_.contains(result.feed)) input_types_[result.feed] = job.input_types(result.feed);
  }

  /// The options as they were given, for what they say of the job's files.
  JobOptions files_;
  std::mutex types_mutex_;
  std::map<int, std::vector<Type>> input_types_;
};

void finish_work() {
  while (!running_jobs().empty()) (*running_jobs().begin())->stop();
  wait_for_unlocked_threads();
}

/// For the child of a fork.
void disown_all() {
  running_jobs().clear();
  stop_freeing_objects();
}

SourceSpec file_source(const std::string& url, bool upright, std::int64_t frames, double timeout, int reconnect,
                       const std::map<std::string, std::string>& ffmpeg, double start, double end, double rate,
                       bool keyframes, bool shrink_jpegs, int depth, int alpha, bool tone_map, int deinterlace) {
  return {.url = url,
          .options = {.upright = upright,
                      .frames = frames,
                      .timeout = timeout,
                      .reconnect = static_cast<Reconnect>(reconnect),
                      .ffmpeg = ffmpeg,
                      .start = start,
                      .end = end,
                      .rate = rate,
                      .keyframes = keyframes,
                      .shrink_jpegs = shrink_jpegs,
                      .depth = static_cast<Depth>(depth),
                      .alpha = static_cast<Alpha>(alpha),
                      .tone_map = tone_map,
                      .deinterlace = static_cast<Deinterlace>(deinterlace)}};
}

/// Throws now what opening would throw later. With `threads` for its decoder, a file stays open for the job to read.
void try_opening(SourceSpec& spec, std::optional<int> threads) {
  OpenOptions options = spec.options;
  options.threads = threads.value_or(1);
  if (threads) options.note = add_note;
  std::shared_ptr<Source> source = open(spec.url, options);
  if (threads && !source->info().path.empty()) spec = {.source = std::move(source)};
}

SourceSpec pushed_source(const std::string& name, double rate, bool live, bool single) {
  return {.source =
              std::make_shared<PythonSource>(SourceInfo{.name = name, .single = single, .rate = rate, .live = live})};
}

JobOptions job_options(const std::map<std::string, std::string>& saves, const std::string& results,
                       const std::vector<std::string>& protect, bool keep_open, int in_flight, bool keep_all) {
  JobOptions options{
      .results = results, .protect = protect, .keep_open = keep_open, .in_flight = in_flight, .keep_all = keep_all};
  for (const auto& [output, path] : saves) options.saves.push_back({output, path});
  return options;
}

}  // namespace

void add_note(const std::string& note) { notes.add(note); }

std::vector<FeedSpec> feeds_of(const std::vector<std::vector<SourceSpec>>& sources) {
  std::vector<FeedSpec> feeds;
  std::ranges::transform(sources, std::back_inserter(feeds), feed_of);
  return feeds;
}

void bind_stream(nb::module_& module) {
  bind_class<SourceSpec>(module, "Source")
      .def(nb::init<>())
      .def_static("file", &file_source)
      .def("keep_remote", [](SourceSpec& spec) { spec.options.remote_only = true; })
      .def("decode_with", [](SourceSpec& spec, const std::string& decoder) { spec.options.decoder = decoder; })
      .def("play_in_realtime", [](SourceSpec& spec) { spec.options.realtime = true; })
      .def_static("name_of", [](const std::string& url) { return open(url)->info().name; })
      .def_static("parse_time", &parse_time)
      .def_static("pushed", &pushed_source)
      .def_static("constant", [](const Data& data) { return SourceSpec{.constant = data}; })
      .def(
          "try_opening",
          [](SourceSpec& spec, std::optional<int> threads) { unlocked([&] { try_opening(spec, threads); }); },
          nb::arg().none())
      .def("push", [](const SourceSpec& spec, const Data& data,
                      double time) { return unlocked([&] { return pushed(spec).push(data, time); }); })
      .def("end", [](const SourceSpec& spec, std::string failure) { pushed(spec).end(std::move(failure)); });

  bind_class<Result>(module, "Result")
      .def("info",
           [](const Result& r) {
             return nb::make_tuple(r.source, r.feed, r.frame, r.time, r.utc, r.gap, r.dropped, r.latency);
           })
      .def("error", [](const Result& result) { return result.error ? exception_for(result.error) : nb::none(); })
      .def("output", [](const Result& result, std::size_t index) {
        return unlocked([&] { return unshared(result.outputs().at(index)); });
      });

  bind_class<JobOptions>(module, "JobOptions")
      .def_static("of", &job_options)
      .def("add_clip",
           [](JobOptions& options, const std::string& events, const std::string& path, const std::string& picture,
              double before, double after) { options.clips.push_back({events, path, picture, before, after}); })
      .def_prop_ro("has_clips", [](const JobOptions& options) { return !options.clips.empty(); })
      .def_rw("omit", &JobOptions::omit)
      .def_rw("publish", &JobOptions::publish)
      .def_rw("webhook_secret", &JobOptions::webhook_secret)
      .def_rw("results_format", &JobOptions::results_format)
      .def_rw("segment", &JobOptions::segment)
      .def_rw("max_disk", &JobOptions::max_disk)
      .def_rw("skip_empty", &JobOptions::skip_empty)
      .def_rw("summary", &JobOptions::summary);
  bind_class<AnyRunning>(module, "Running")
      .def("stats", &AnyRunning::stats)
      .def("take_sink_failures", &AnyRunning::take_sink_failures)
      .def("stop", &AnyRunning::stop)
      .def("wait_for_files", &AnyRunning::wait_for_files)
      .def("wait_for_steps", &AnyRunning::wait_for_steps);
  bind_class<JobHandle, AnyRunning>(module, "Job")
      .def(nb::init<const Pipeline&, const std::vector<std::vector<SourceSpec>>&, JobOptions>())
      .def("pull", &JobHandle::pull)
      .def("add", &JobHandle::add)
      .def("remove", &JobHandle::remove)
      .def("input_types", &JobHandle::input_types);
  module.def("disown_all", disown_all);
  set_note_handler(add_note);
  module.def("take_notes", [] { return notes.take(); });
  Py_AtExit(finish_work);
}

}  // namespace skerry::python
