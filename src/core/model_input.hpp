#pragma once

#include <vector>

#include "skerry/op.hpp"

namespace skerry {

/// A model's `input` keys: the parameters of `to_tensor`, and `quantize`.
inline std::vector<Param> model_input_params() {
  std::vector<Param> params = find_op("to_tensor").params;
  params.push_back({.name = "quantize",
                    .kind = ParamKind::flag,
                    .doc = "Whether the other keys give real values, which the input's stored scale turns into levels.",
                    .optional = true});
  return params;
}

}  // namespace skerry
