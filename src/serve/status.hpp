// What the page, the list of sources and the metrics are made from.
#pragma once

#include <string>
#include <vector>

#include "skerry/job.hpp"

namespace skerry::serve {

struct SourceStatus {
  /// A file is `waiting` for its turn, and a source `connecting` until its first frame. A `lost` one is tried again.
  enum class State : std::uint8_t { waiting, connecting, running, lost, ended, failed };

  /// As in the results, and made unique.
  std::string name;
  /// Less any secret.
  std::string url;
  State state = State::waiting;
  /// Its `frames` and `dropped`, with `failed`, are all the frames that the source gave. Its `errors` count sinks too.
  FeedStats stats;
  std::int64_t failed = 0;
  /// Over the last few seconds.
  double fps = 0;
  /// Of its frames, or 0 by 0 before the first.
  Size size;
  /// A JSON array of the rows that a summary would have now.
  std::string totals = "[]";
};

/// An entry of an output that tells of something that happened: a crossing, a new track, a stretch of time.
struct Event {
  std::int64_t number = 0;
  std::string source;
  std::int64_t frame = 0;
  double time = 0;
  /// When it was seen, in seconds since 1970.
  double utc = 0;
  std::string output;
  /// As JSON, as the results have it.
  std::string entry;
  bool has_picture = false;
};

struct Status {
  /// False once the job is stopping or has failed.
  bool working = true;
  double uptime = 0;
  std::vector<SourceStatus> sources;
  /// Without `feeds`. It also counts the sources that were removed.
  JobStats job;
  /// The newest first.
  std::vector<Event> events;
  /// The names of the pipeline's inputs that sources give as constants, such as lines and zones.
  std::vector<std::string> constants;

  std::int64_t reloads = 0;
  std::int64_t failed_reloads = 0;
  /// Why the last reload failed, or empty if it did not.
  std::string reload_problem;
};

}
