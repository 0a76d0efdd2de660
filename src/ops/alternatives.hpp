#pragma once

#include "skerry/graph.hpp"

namespace skerry {

/// Converts a value that stands in for another on some frames, as an `initial` does, to that one's type: numbers to its
/// element type and shape, boxes to regions, and a picture to its format. It gives back what it cannot convert.
Value as_alternative_to(const Type& wanted, const Value& value);

/// Whether it is numbers that a kernel can fill a tensor or a picture of this type with, once it knows the size.
bool can_fill(const Type& wanted, const Type& numbers);

}
