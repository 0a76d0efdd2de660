#pragma once

#include "skerry/job.hpp"

namespace skerry::job {

/// Throws if the pipeline takes no picture at the feed's URLs, beside its constants. Nothing is opened or compiled.
void check_takes_pictures(const Pipeline& pipeline, const FeedSpec& feed);

}
