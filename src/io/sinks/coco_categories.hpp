#pragma once

#include "skerry/region.hpp"

namespace skerry::io {

/// COCO's own id if the region's label and class are those of a model trained on COCO, and otherwise its class plus 1.
std::int64_t coco_category(const Region& region);

}
