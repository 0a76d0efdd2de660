// What `{time}`, `segment` and `max_disk` ask of a job as a whole. See docs/recording.md.
#pragma once

#include "io/sinks/disk_budget.hpp"
#include "skerry/job.hpp"

namespace skerry::job {

/// Refuses those options where they would do nothing, or not what they say.
void check_recording(const JobOptions& options, const std::vector<FeedSpec>& feeds);
/// Brings what earlier runs have left within the bound.
void start_recording(const JobOptions& options, io::DiskBudget& disk);

/// Whether the results or a save have `{time}` in their name.
bool uses_time(const JobOptions& options);

}
