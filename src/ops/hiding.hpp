#pragma once

#include "skerry/op.hpp"

namespace skerry {

/// Whether it is one of the built-in ops that hide regions of a picture.
bool hides(const Op& op);

}
