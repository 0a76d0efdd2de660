#pragma once

#include "job/reporter.hpp"

namespace skerry::job {

/// Refuses clips that no feed could write, and notes those that would show what the pipeline hides.
void check_clips(const JobOptions& options, const Graph& graph, Reporter& reporter);

/// Whether an output's value makes its frame an event.
bool is_event(const Data& data);

}
