#pragma once

#include "skerry/job.hpp"

namespace skerry::serve {

/// The first page of a picture's file that lies in memory. It throws `TooLarge` or a `UsageError`.
Frame decode_picture(std::string file, const OpenOptions& options, std::int64_t max_pixels);

/// Runs the pipeline on that frame alone. The other inputs get the constants of `like`, which may be null.
Result run_picture(const Pipeline& pipeline, Frame frame, const FeedSpec* like, const StreamOptions& options);

}
