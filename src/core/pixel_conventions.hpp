// What the numbers in a picture mean, for the ops, the readers and the writers alike.
#pragma once

#include <utility>

#include "skerry/type.hpp"

namespace skerry {

/// A float picture with no value above this holds fractions of white. A network's output overshoots 1.
inline constexpr float largest_fraction = 2;

/// The shares of red and of blue in luma.
constexpr std::pair<double, double> luma_weights(YuvMatrix matrix) {
  if (matrix == YuvMatrix::bt601) return {0.299, 0.114};
  return matrix == YuvMatrix::bt709 ? std::pair(0.2126, 0.0722) : std::pair(0.2627, 0.0593);
}

}
