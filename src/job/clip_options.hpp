#pragma once

#include "job/reporter.hpp"

namespace skerry::job {

/// Refuses clips that no feed could write, and notes those that would show what the pipeline hides.
void check_clips(const JobOptions& options, const Graph& graph, Reporter& reporter);

/// Refuses a clip whose events or picture are of the wrong type, among outputs of these names and types.
void check_clip_types(const ClipSpec& clip, std::span<const std::string> names, std::span<const Type> types);
/// The same for all clips, and for a pipeline that is to take over a feed with these inputs.
void check_clip_types(const JobOptions& options, const Pipeline& pipeline, std::span<const Type> inputs);

/// Whether an output's value makes its frame an event.
bool is_event(const Data& data);

}
