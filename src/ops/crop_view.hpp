// Follows a picture back to the crops that it was made from, by the `Geometry` of the ops between.
#pragma once

#include "ops/model_view.hpp"

namespace skerry {

/// The frame and the region that a picture was cropped from. Here `place` is the region that the picture covers, which
/// differs from `region` after an op with a `to_input`. Nothing if the picture was not made from crops.
std::optional<ModelView> trace_crops(const Value& picture);

}
