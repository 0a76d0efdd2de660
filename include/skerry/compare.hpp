// What a shortcut gains, and what it costs. See docs/quantize-and-compare.md.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "skerry/job.hpp"

namespace SKERRY_API skerry {

struct CompareOptions {
  /// Regions and classes that score less do not count.
  float score = 0;
  /// Outputs that are neither computed nor compared.
  std::vector<std::string> omit;
  /// As in `JobOptions`.
  std::function<void(const std::string&)> note;
  /// Called often on the caller's thread, with the statistics of the run in progress. Throw from it to give up.
  std::function<void(const JobStats&)> progress;
};

/// How well one output of two pipelines agrees.
struct OutputAgreement {
  std::string name;
  /// What was compared: "boxes", "points", "masks", "classes", "numbers", "pictures", "objects", "fields", "counts",
  /// or "nothing".
  std::string measure;
  /// From 0 to 1. It is 1 too if neither side gave anything; `doubt` then says so.
  double agreement = 0;
  /// How many regions, vectors, events or other things each side gave.
  std::int64_t things = 0;
  std::int64_t other_things = 0;
  /// Those that apply, such as `f1`, `point_error` and `cosine`.
  std::map<std::string, double> details;
  /// Why the sample is too small to tell. Empty if it is not.
  std::string doubt;
};

struct Comparison {
  /// One pipeline's runs, without start-up and compiling.
  struct Side {
    std::int64_t frames = 0;
    double processor_seconds = 0;
    double wall_seconds = 0;
  };

  /// As `skerry compare` prints it, with and without `--format json`.
  std::string json() const;
  std::string text() const;

  /// How many times as fast the other pipeline is, in processor time and in wall time.
  double speedup() const { return first.processor_seconds / other.processor_seconds; }
  double wall_speedup() const { return first.wall_seconds / other.wall_seconds; }

  Side first;
  Side other;
  /// Why the runs were too short to time. Empty if they were not.
  std::string doubt;
  std::vector<OutputAgreement> outputs;
  /// The messages of the first few frames and sources that failed.
  std::vector<std::string> errors;
};

/// Runs two pipelines, one after the other, and pairs their results by feed and frame. The feeds are opened more than
/// once, so they must be files or constants. Processor time is the whole process's, so keep other threads idle.
Comparison compare_pipelines(const Pipeline& first, const std::vector<FeedSpec>& feeds, const Pipeline& other,
                             const std::vector<FeedSpec>& other_feeds, const CompareOptions& options = {});

}  // namespace skerry
