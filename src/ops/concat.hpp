#pragma once

#include "skerry/op.hpp"

namespace skerry {

/// The axis that a `concat` joins along, counted from the first. For images, 0 is rows, 1 columns and 2 channels.
std::size_t concat_axis(const Operation& operation);

}
