// The op `slice_image`: rows and columns of an image whose size may be open.
#pragma once

#include "ops/tensors/indexing.hpp"

namespace skerry::tensors {

/// The parameter "rows" or "columns". Its step is positive.
inline Subscript image_slice(const Params& params, std::string_view name) {
  return parse_pattern(params.text(name))[0];
}

}
