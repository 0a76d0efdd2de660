// Fills the frames between two detections. Each box of the first is followed forwards, and each of the second
// backwards:
//
//   frame       0   1   2   3   4   5
//   forwards    A > a > a > a > a > a
//   backwards   b < b < b < b < b < B
//
// Two paths that overlap are one thing, and are blended, each counting most near its own detection. A path without a
// partner has come or gone, so its score fades: evenly, or at once where its template suddenly stops matching.
#pragma once

#include <span>
#include <vector>

#include "skerry/region.hpp"

namespace skerry::pacing {

struct TimedFrame {
  Image picture;
  double clock = 0;
};

/// `frames` includes both detections' own. It gives the regions for each frame between them.
std::vector<std::vector<Region>> fill_gap(std::span<const TimedFrame> frames, std::span<const Region> first,
                                          std::span<const Region> last);

}
