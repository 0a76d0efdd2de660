// Internal: for the closing line of `skerry run`.
#pragma once

#include "skerry/job.hpp"

namespace SKERRY_API skerry {

/// Names the shortcut that would save most of a finished job's time. It is empty if none applies that is not in use, or
/// if the job was too short to tell.
std::string best_shortcut(const Pipeline& pipeline, const std::vector<FeedSpec>& feeds, const JobOptions& options,
                          const JobStats& stats);

}  // namespace skerry
