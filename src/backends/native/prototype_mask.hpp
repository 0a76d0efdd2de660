// Instance masks as YOLACT and YOLOv8 give them: a linear combination of prototype masks.
#pragma once

#include <span>

#include "skerry/region.hpp"

namespace skerry {

/// Gives a region the mask where a weighted sum of prototypes, resampled linearly, is above 0. `prototypes` are packed
/// floats of masks x height x width, and `view` takes their unit square to the frame.
void add_prototype_mask(Region& region, Size frame, const Tensor& prototypes, std::span<const float> weights,
                        const Transform& view);

}
