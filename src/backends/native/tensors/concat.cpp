#include "ops/concat.hpp"

#include "backends/native/tensors/elements.hpp"
#include "backends/native/tensors/loops.hpp"
#include "core/kernel_table.hpp"

namespace skerry::tensors {
namespace {

void join_tensors(const Operation& operation, Call& call) {
  const Tensor& joined = call.outputs[0].tensor();
  const std::size_t axis = concat_axis(operation);
  const std::size_t rank = joined.shape().size();
  Strided place{joined, 0, broadcast_strides(joined.shape(), rank)};
  for (const Data& input : call.inputs) {
    const Tensor part = as_type(input.tensor(), joined.dtype());
    copy(part.shape(), {part, 0, broadcast_strides(part.shape(), rank)}, place);
    place.offset += part.shape()[axis] * place.strides[axis];
  }
}

Verdict takes_tensors(const Operation& operation) {
  return operation.output.kind() == Kind::tensor ? Verdict::yes() : Verdict::no("it joins only tensors");
}

const bool added = add_kernel("native", {"concat", join_tensors, takes_tensors});

}
}
