// The shape rule that `match_gallery` shares with its kernel, since some tensors have their shape only after the run.
#pragma once

#include "skerry/params.hpp"

namespace skerry {

void check_gallery(const Shape& vector, const Shape& gallery, const Params& params);

}
