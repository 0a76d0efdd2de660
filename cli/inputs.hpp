#pragma once

#include "commands.hpp"

namespace skerry::cli {

/// Matches the command line's inputs, or the sources file's, to the pipeline's.
std::vector<FeedSpec> feeds_for(const PipelineFile& file, const PipelineArguments& arguments);

}
