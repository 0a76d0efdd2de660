#pragma once

#include <vector>

#include "skerry/op.hpp"

namespace skerry {

/// The longest side of a window.
inline constexpr int max_window = 1023;

/// The type rule of an op that gives a picture like its input, in the parameter `dtype` if it has one.
Type filtered_type(const Operation& operation);

/// The window of a `gaussian_blur`, which may follow from its sigmas.
Size gaussian_size(const Operation& operation);
double gaussian_sigma(const Params& params, bool vertical);

}  // namespace skerry
