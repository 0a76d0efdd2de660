// What a stream tells a source about the pixels that its plan reads, so that the source can decode less.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/image_uses.hpp"
#include "skerry/io.hpp"

namespace skerry {

struct Demand {
  /// Pixels are read only on the ticks that are a multiple of one of these. Other frames may come without data.
  std::vector<int> periods{1};
  /// The tick of the frame that the next `read` gives.
  std::int64_t tick = 0;
  /// Where all that reads the pixels first scales them down: to which sizes, and in which islands. The other islands
  /// read only the picture's size.
  std::vector<ScaledSize> scaled;
  std::vector<int> scaling_islands;

  bool needs(std::int64_t at) const {
    return std::ranges::any_of(periods, [at](int period) { return at % period == 0; });
  }
  bool needs_all() const { return needs(1); }
  /// By how much a picture's sides may shrink, whichever way up it is: 1, 2, 4 or 8.
  [[gnu::visibility("hidden")]] int shrink_factor(Size picture) const;
};

/// Comes with a picture that can be decoded at a smaller size, whether it was or not.
struct Shrinkable {
  Size full;
  int factor = 1;
  /// A source may be ahead of the demand. Results must not depend on that, so the stream has it decoded again.
  std::function<Frame(const Demand&)> decode_again;
};

struct Plan;

/// What the plan reads of one of its inputs.
Demand demand_of(const Plan& plan, std::size_t input);

}
