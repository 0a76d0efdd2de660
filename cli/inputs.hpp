#pragma once

#include <string>
#include <vector>

#include "commands.hpp"

namespace skerry::cli {

/// What feeds one input of the pipeline: a file or a URL, a constant, or nothing if no output needs it.
struct Origin {
  std::string path;
  Data constant;
  /// Stands in results instead of the path.
  std::string name;
};

/// One origin for each of the pipeline's inputs.
using FeedPlan = std::vector<Origin>;

/// Matches the command line's inputs, or the sources file's, to the pipeline's: one plan for each stream.
std::vector<FeedPlan> plan_feeds(const PipelineFile& file, const JobOptions& options);

/// For a feed that could not be opened. It holds no password.
std::string name_of(const FeedPlan& plan);

Feed open_feed(const FeedPlan& plan, const OpenOptions& options);

/// What decides a feed's name, length and rate: its first sequence, or else its first source.
SourceInfo info_of(const Feed& feed);

}
