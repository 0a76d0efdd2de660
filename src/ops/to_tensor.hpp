// Recognises the sampling ops, for the lowerings that rewrite them or start from them.
#pragma once

#include "skerry/graph.hpp"

namespace skerry {

bool is_to_tensor(const Node& node);
bool is_crop_each(const Node& node);

}
