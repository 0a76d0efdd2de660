// Casts between tensor ops, so that they do not cut an island in two.
#include "backends/native/tensors/elements.hpp"
#include "core/kernel_table.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::tensors {
namespace {

void cast(const Operation& /*operation*/, Call& call) {
  const Tensor& from = call.inputs[0].tensor();
  const DType to = call.types.back().dtype();
  const bool saturates = !is_float(to) && to != DType::boolean && exact_promotion(from.dtype(), to) != to;
  if (saturates)
    call.outputs[0] = Tensor::of(to, from.shape(), from.numbers());
  else
    convert(from, call.outputs[0].tensor());
}

Verdict supports_cast(const Operation& operation) {
  return is_plain_cast(operation) ? Verdict::yes() : Verdict::no("it takes only plain casts of tensors");
}

const bool added = add_kernel("native", {"cast", cast, supports_cast});

}
}
