#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::cli {

struct Counts {
  std::int64_t frames = 0;
  std::int64_t dropped = 0;
  std::int64_t errors = 0;
  Latencies latencies;
};

/// What became of a run's frames.
struct Tally {
  Counts total() const;
  /// For `--stats`.
  std::string json(const Pipeline& pipeline) const;
  /// As in "120 frames in 0.61 s, 196.7 fps".
  std::string summary() const;
  /// The busiest stage, as in "the bottleneck is reading, 93% busy".
  std::string bottleneck(int threads, bool live) const;

  /// Each stream's name and counts.
  std::vector<std::pair<std::string, Counts>> sources;
  Profile profile;
  double seconds = 0;
  double startup_seconds = 0;
  bool stopped = false;
};

}
