// What a stream tells a source about the pixels that its plan reads, so that the source can decode less.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "skerry/io.hpp"

namespace skerry {

struct Demand {
  /// Pixels are read only on the ticks that are a multiple of one of these. Other frames may come without data.
  std::vector<int> periods{1};
  /// The tick of the frame that the next `read` gives.
  std::int64_t tick = 0;

  bool needs(std::int64_t at) const {
    return std::ranges::any_of(periods, [at](int period) { return at % period == 0; });
  }
  bool needs_all() const { return needs(1); }
};

struct Plan;

/// What the plan reads of one of its inputs.
Demand demand_of(const Plan& plan, std::size_t input);

}
