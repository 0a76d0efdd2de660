#pragma once

#include "skerry/params.hpp"
#include "skerry/region.hpp"

namespace skerry {

/// A warp's map from output pixels to input pixels, inverted as OpenCV does it: a singular matrix becomes all zeros.
Transform warp_source(const Params& params, const Tensor& matrix);

}
