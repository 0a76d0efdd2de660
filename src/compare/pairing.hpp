#pragma once

#include "compare/scores.hpp"
#include "compare/timed_run.hpp"

namespace skerry::comparing {

/// Runs one feed through each pipeline, and gives `scores` their results by frame.
///
/// The first pipeline runs to its end while its results are kept, and then the other, so that each has the machine to
/// itself. Results that are too large to keep make them run side by side instead. It gives their costs, or nothing if
/// that or a compile has spoilt them.
std::optional<Both<Comparison::Side>> run_both(const Both<Pipeline>& pipelines, const Both<FeedSpec>& feeds,
                                               const CompareOptions& options, Scores& scores);

}
