// The real values of a quantised model's output.
#include <algorithm>

#include "core/kernel_table.hpp"

namespace skerry {
namespace {

void dequantize_levels(const Operation& operation, Call& call) {
  const Tensor levels = call.inputs[0].tensor().packed();
  const auto scale = static_cast<float>(operation.params.number("scale"));
  const auto zero = static_cast<float>(operation.params.number("zero_point"));
  const auto convert = [&](const auto& values) {
    std::ranges::transform(values, call.outputs[0].tensor().values<float>().begin(),
                           [&](auto level) { return (static_cast<float>(level) - zero) * scale; });
  };
  if (levels.dtype() == DType::u8)
    convert(levels.values<std::uint8_t>());
  else if (levels.dtype() == DType::i8)
    convert(levels.values<std::int8_t>());
  else
    convert(levels.numbers());
}

const bool added = add_kernel("native", {"dequantize_levels", dequantize_levels});

}
}
