#pragma once

#include "loaded_pipeline.hpp"

namespace skerry::cli {

/// As in "120 frames in 0.61 s, 196.7 fps; the bottleneck is reading, 93% busy; wrote a.jsonl".
std::string closing_line(const JobStats& stats);

/// What to add to that line, as in "; --rate or --keyframes would decode fewer frames".
std::string advice(const JobOptions& options, const LoadedPipeline& loaded, const JobStats& stats);

/// Whether every source is live, so that the run has no end of its own.
bool is_live(const JobStats& stats);

}
