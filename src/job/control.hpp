#pragma once

#include <map>

#include "skerry/job.hpp"

namespace skerry {

/// What the server can do with a job that has a watcher, beyond its public members. Calls that change the job, `add`
/// among them, must not overlap.
struct __attribute__((visibility("hidden"))) JobControl {
  /// A pipeline to go on with, and what becomes of the feeds.
  struct Change {
    Pipeline pipeline;
    /// By their numbers. Each has the URLs and sources that it had, at the new inputs. Any other feed goes on as it
    /// is, so remove it first unless the pipeline stays.
    std::map<int, FeedSpec> kept;
    /// Those that are about to be added.
    std::vector<FeedSpec> added;
    std::vector<std::string> protect;
  };

  /// Throws if the outputs or a feed would not fit. It compiles for the formats that the feeds have shown.
  static void prepare(Job& job, const Change& change);
  /// Each of the feeds that it keeps goes over at its next frame.
  static void apply(Job& job, const Change& change);

  /// Whether it takes further feeds.
  static bool is_open(const Job& job);
  /// For work that is done with the job's pipeline, outside its feeds.
  static StreamOptions stream_options(const Job& job);
};

}
