#pragma once

#include <vector>

#include "skerry/stream.hpp"

namespace skerry::cli {

/// The first good frame of each of a feed's sources, with empty data for an input that has none. It takes the first
/// feed that has them, without waiting for a camera or a URL if a later feed answers sooner. The feeds still give all
/// their frames and errors. If no feed has a good frame, it throws the first one's error.
std::vector<Data> peek(std::vector<Feed>& feeds);

}
