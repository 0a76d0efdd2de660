#pragma once

#include <vector>

#include "skerry/region.hpp"

namespace skerry::io {

/// COCO's form of a mask: down each column of the frame in turn, how many pixels are off, then on, then off.
struct RunLengths {
  Size size;
  std::vector<std::int64_t> counts;
};

RunLengths run_lengths(const Region& region, const Image& mask);

}
