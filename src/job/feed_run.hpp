#pragma once

#include "job/feed_sinks.hpp"
#include "job/open_feed.hpp"

namespace skerry::job {

/// The life of one feed, on one thread: it opens the sources, runs a stream of its own, and hands each result to the
/// sinks. The streams share the pipeline's workers and batches, and a feed that waits for a sink holds up no other.
class FeedRun {
 public:
  FeedRun(Context& context, FeedSpec spec, int number, bool added_later);

  /// Returns when its files are finished. It throws only what fails the whole job.
  void run();
  /// Waits for its steps that are still running, and closes its sources.
  void release();

  /// From any thread. It returns true if the feed has given nothing to a sink yet: it never will, so nobody need wait.
  bool cancel();
  /// Whether its thread is opening or reading a source, which may ignore `cancel`.
  bool is_in_source() const { return in_source_; }
  int number() const { return number_; }

  /// From any thread, in a job with a watcher. See `JobControl::Change`.
  void replace(const Pipeline& pipeline, const FeedSpec& spec);
  /// The types of its inputs under `next`. Nothing until each of its sources has given a good frame.
  std::optional<std::vector<Type>> types_for(const FeedSpec& next);

 private:
  void open();
  void start_stream();
  Pipeline choose_pipeline();
  StreamOptions stream_options();
  bool begin();
  void pull_all();
  bool deliver(Result result, Failure::Scope scope);
  void fail_source(const std::exception_ptr& error);

  Context& context_;
  FeedSpec spec_;
  const int number_;
  SourceInfo info_;
  /// What `resume` adds to its frames' numbers.
  std::int64_t first_frame_ = 0;
  bool has_good_frame_ = false;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> in_source_ = false;
  Handoff::Giver giver_;
  FeedSinks sinks_;

  /// Guards what `cancel` touches. The feed's own thread alone changes it, and so reads it without the lock.
  std::mutex mutex_;
  bool begun_ = false;
  std::optional<OpenFeed> feed_;
  std::optional<Stream> stream_;
  /// With a watcher: what it runs, or is to run from its next frame on. Any thread may change these.
  std::optional<Pipeline> latest_pipeline_;
  FeedSpec latest_spec_;
};

}
