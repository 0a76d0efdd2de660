#pragma once

// A job is what `skerry run` does round a pipeline: it opens feeds, writes their results and outputs, and keeps
// statistics. See docs/jobs.md.

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "skerry/files.hpp"
#include "skerry/pipeline.hpp"

namespace SKERRY_API skerry {

/// Internal, as is the member that takes one.
class JobWatcher;

/// What feeds one of the pipeline's inputs: a `url`, a `source`, a `constant`, or nothing if no output needs it.
struct SourceSpec {
  /// What `open` takes. The job opens it when its turn comes, and fills in `threads` and `note` where they are not set.
  std::string url;
  OpenOptions options;
  /// One that is open already. Unless it is `single`, its feed starts at once.
  std::shared_ptr<Source> source;
  Data constant;
};

/// A feed that is not open yet.
struct FeedSpec {
  FeedSpec() = default;
  /// For a pipeline with one input.
  FeedSpec(const char* url) : sources{{.url = url}} {}
  FeedSpec(std::string url, OpenOptions options = {}) : sources{{std::move(url), std::move(options)}} {}
  FeedSpec(std::shared_ptr<Source> source) : sources{{.source = std::move(source)}} {}

  /// One for each of the pipeline's inputs.
  std::vector<SourceSpec> sources;
  /// Stands in results in place of the source's own name, and whole for `{source}`.
  std::string name;
};

/// An output to write, as `save` does. With several feeds, `path` must hold `{source}`.
struct SaveSpec {
  std::string output;
  std::string path;
};

/// Video round each event. See docs/recording.md.
struct ClipSpec {
  /// The output that says when: a frame on which it has an entry, or is a number other than 0, is an event.
  std::string events;
  /// A `.mp4` or `.mkv`, with `{time}` or `{frame}` for the event's. With several feeds it must hold `{source}`.
  std::string path;
  /// The image output to encode. Without one, the source's own video is copied.
  std::string picture;
  /// In seconds.
  double before = 5;
  double after = 5;
};

/// Something that went wrong while the rest of the job went on.
struct Failure {
  /// What it ended. A `sink` that could not take one frame may still take the next.
  enum class Scope : std::uint8_t { frame, sink, source };

  Scope scope = Scope::frame;
  /// `feed` is -1 for a sink that all feeds share.
  FrameInfo frame;
  std::exception_ptr error;
  std::string message;
};

struct JobOptions {
  /// A file for the results, "-" or a URL as in `publish`, and the outputs to leave out of it.
  std::string results;
  std::vector<std::string> omit;
  std::vector<SaveSpec> saves;
  /// As in `SaveOptions`.
  int quality = 0;
  /// Your own sinks. Each gets every feed's results on a thread of its own, and is finished at the end.
  std::vector<std::shared_ptr<Sink>> sinks;
  /// Files for the statistics and for a Chrome trace, and a folder for the models' tensors.
  std::string stats;
  std::string trace;
  std::string dump;
  /// Files that no output may replace, besides those that the feeds read. Give it `PipelineFile::files`.
  std::vector<std::string> protect;
  /// Keeps what an earlier job wrote: it skips the finished pictures of a folder or a list, or appends to a live run.
  bool resume = false;

  /// You take each result with `Job::pull`, and only then is it written. Otherwise the job runs by itself, and does not
  /// compute the images that nobody saves.
  bool pull = false;
  /// When it has no feed left, it waits for `Job::add` or `Job::stop`.
  bool keep_open = false;
  /// As in `StreamOptions`. With `keep_all`, a slow sink makes a live source wait too.
  int in_flight = 0;
  bool keep_all = false;
  /// The time that you took to load the pipeline, which counts towards `JobStats::startup_seconds`.
  double load_seconds = 0;

  /// These two are called on the job's threads, one call at a time, and must not throw. They may call any member of the
  /// job but `pull`, `wait` and the destructor. A `note` is no error: a camera was lost, say, or a file was skipped.
  std::function<void(const Failure&)> on_failure;
  std::function<void(const std::string&)> note;

  /// As `ResultsOptions::format`.
  std::string results_format;
  /// Leaves out of the results the frames whose outputs are all empty or skipped, and out of a saved `.npy` the rows
  /// without a value. `pull`, `sinks`, saved pictures and saved video still get every frame.
  bool skip_empty = false;
  /// A `.json` or `.csv` file, or "-", for each source's totals by output, line, zone, direction and class.
  std::string summary;
  /// As in `StreamOptions`, with the job's own numbers for feeds.
  std::function<void(const ModelActivity&)> model_observer;

  /// Further takers of the results' lines: `mqtt://HOST/TOPIC`, or a webhook's URL. See docs/publishing.md.
  std::vector<std::string> publish;
  /// Signs what webhooks get. If it is empty, `SKERRY_WEBHOOK_SECRET` in the environment does.
  std::string webhook_secret;
  /// Starts a new file this often, in seconds, for each output with `{time}` in its name.
  double segment = 0;
  /// Removes the oldest segments and clips that Skerry wrote, to keep them within this many bytes. 0 means no bound.
  std::int64_t max_disk = 0;
  std::vector<ClipSpec> clips;
  std::shared_ptr<JobWatcher> watcher;
};

struct FrameCounts {
  /// Frames that gave a result, and that a live source dropped.
  std::int64_t frames = 0;
  std::int64_t dropped = 0;
  /// Failures of any scope.
  std::int64_t errors = 0;
  /// How often a sink was too far behind to take a live frame.
  std::int64_t unwritten = 0;
  /// Seconds from a frame's reading to its result, to within 1%.
  struct Latency {
    double p50 = 0;
    double p90 = 0;
    double p99 = 0;
    double max = 0;
  } latency;
};

struct FeedStats : FrameCounts {
  enum class State : std::uint8_t { waiting, running, ended };

  /// Its name, as in results.
  std::string source;
  State state = State::waiting;
  /// A URL counts as live until it has answered.
  bool live = false;
  /// How many frames it has in all, or 0 where that is not known.
  std::int64_t length = 0;
  /// Whether a live source is being tried again now, and how often it was lost or did not answer.
  bool lost = false;
  std::int64_t losses = 0;
  /// Why it is lost, or the error that ended it.
  std::string problem;
};

/// What became of the lines for one broker or webhook.
struct DeliveryStats {
  /// Its URL, less any secret.
  std::string name;
  /// Each line is one of these three.
  std::int64_t delivered = 0;
  std::int64_t dropped = 0;
  std::int64_t waiting = 0;
  /// Why the last try failed, or empty if it did not.
  std::string problem;
};

/// The time spent in an island, in reading or in writing.
struct StageStats {
  std::string name;
  /// Empty for reading and writing.
  std::string backend;
  std::int64_t runs = 0;
  double seconds = 0;
  /// The share of the job's time for which it kept its threads busy: the workers, the readers or the writers.
  double busy = 0;
};

/// The counts are the sums over all feeds.
struct JobStats : FrameCounts {
  /// As `JobOptions::stats` gets it.
  std::string json() const;

  /// By their numbers.
  std::vector<FeedStats> feeds;
  /// In the order that they first ran.
  std::vector<StageStats> islands;
  StageStats reading{"reading"};
  StageStats writing{"writing"};
  /// Until the pipeline was ready for its first frame, and from then to the last result.
  double startup_seconds = 0;
  double seconds = 0;
  double fps = 0;
  PipelineStats pipeline;
  int threads = 0;
  bool stopped = false;
  /// The frames that `resume` kept.
  std::int64_t resumed = 0;
  /// The outputs that are finished, named as in the options.
  std::vector<std::string> written;
  /// The processor time of the whole process, on all its threads, during `seconds`.
  double processor_seconds = 0;
  std::vector<DeliveryStats> deliveries;
};

/// Runs feeds through a pipeline and into sinks. Files are opened a few at a time, and all other sources at once. A
/// failure ends only its frame, its sink or its source. Any thread may call any member but the destructor.
class Job {
 public:
  static constexpr std::chrono::nanoseconds forever = std::chrono::nanoseconds::max();

  /// Checks the options and the outputs' paths, and starts. The feeds are numbered from 0.
  Job(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions options = {});
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;
  /// Stops, finishes the files, and waits for the steps that are running.
  ~Job();

  /// Returns the feed's number. It throws once the job is stopped or has ended.
  int add(FeedSpec feed);
  /// Ends one feed, and finishes its files with the frames so far. It does not wait. One that has ended is ignored.
  void remove(int feed);
  /// The same for every feed, and then the job ends. An output that is blocked is given up within seconds.
  void stop();

  /// With `JobOptions::pull`: the next result of any feed. A source that cannot be opened gives one, with its error; a
  /// sink's failure goes to `on_failure` alone. It gives nothing after `patience`, or once the job has ended, and
  /// `wait` with no patience tells the two apart. Sinks may still be reading the outputs, so do not change them.
  std::optional<Result> pull(std::chrono::nanoseconds patience = forever);
  /// Waits until the job has ended and its files are finished, and returns false if `patience` ran out first. The job
  /// ends when `wait` or `pull` finds no feed left. It throws if the job failed as a whole, as a refused resume does.
  bool wait(std::chrono::nanoseconds patience = forever);

  JobStats stats() const;
  /// The types of a feed's first good frames, one for each input. They are unknown until those have been read.
  std::vector<Type> input_types(int feed) const;

 private:
  friend struct JobControl;
  class Impl;
  std::shared_ptr<Impl> impl_;
};

/// The check that a job makes of its results' path, for a file that you write yourself, such as a bundle. It throws a
/// `UsageError` if `path` is named like a picture or a video, or is one of the files that `inputs` stand for.
void check_output_path(const std::string& path, const std::vector<std::string>& inputs);

}  // namespace skerry
