#pragma once

#include "io/pictures/loss_notes.hpp"
#include "io/sinks/disk_budget.hpp"
#include "io/sinks/file_guard.hpp"
#include "job/handoff.hpp"
#include "job/pruned_pipeline.hpp"
#include "job/resume.hpp"
#include "job/shared_sinks.hpp"

namespace skerry::job {

/// Each open file costs threads and frame buffers, so of thousands only this many are open at a time.
inline constexpr std::size_t most_open_files = 32;

/// What a job's feeds share. Any thread may use it.
struct Context {
  /// Checks the options, protects the feeds' files, claims the outputs' paths and opens the shared ones.
  Context(const Pipeline& whole, std::vector<FeedSpec>& feeds, JobOptions given);

  /// Checks a feed, and protects its files. `count` is how many feeds the job has with it.
  void admit(const Graph& graph, const FeedSpec& feed, std::size_t count);
  /// Checks that another graph has the outputs that the options name, and protects its files.
  void admit(const Graph& graph, const std::vector<std::string>& files);
  /// The user's options for `open`, with the job's threads and notes where they have none.
  OpenOptions completed(OpenOptions open) const;

  /// What all its streams have in common.
  StreamOptions stream_options() const;

  /// As `Pipeline::codec_threads`, which is too slow to ask for each of thousands of files.
  int codec_threads(std::size_t files) const;

  void report_sink_failure(const Failure& failure);
  /// A live frame found the queue of `sink` full.
  void count_unwritten(int feed, const std::string& sink);
  JobStats stats() const;
  /// Whether its one source could not be used at all. Such a job leaves no file.
  bool never_started(const JobStats& stats) const { return stats.feeds.size() == 1 && stats.errors > 0 && !started; }

  /// Without the callbacks, which `reporter` has.
  JobOptions options;
  const io::Format format;
  const int codec_budget;
  std::shared_ptr<Reporter> reporter;
  io::LossNotes loss_notes;
  std::shared_ptr<Statistics> statistics;
  std::shared_ptr<io::FileGuard> guard = std::make_shared<io::FileGuard>();
  /// Each finished segment and clip is handed to it.
  std::shared_ptr<io::DiskBudget> disk = std::make_shared<io::DiskBudget>(
      options.max_disk, guard, [reporter = reporter](const std::string& text) { reporter->note(text); });
  PrunedPipeline pipeline;
  std::optional<Resume> resume;
  std::optional<SharedSinks> sinks;
  Handoff handoff;

  /// These keep the opening and the saving of many files within the thread budget.
  Semaphore opening;
  Semaphore saving;
  /// How many sources and how many feeds are at work at once, about. They share the threads of the codecs.
  std::atomic<std::size_t> open_sources = 1;
  std::atomic<std::size_t> open_feeds = 1;
  std::atomic<std::size_t> feed_count = 0;

  /// Whether a source has given a frame, good or bad.
  std::atomic<bool> started = false;
  /// Whether the job is ending early, and whether that is by `Job::stop`.
  std::atomic<bool> stopping = false;
  std::atomic<bool> stopped = false;
};

}
