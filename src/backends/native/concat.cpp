#include "ops/concat.hpp"

#include <algorithm>

#include "core/kernel_table.hpp"

namespace skerry {
namespace {

void join_tensors(const Operation& operation, Call& call) {
  const Tensor& joined = call.outputs[0].tensor();
  std::size_t rounds = 1;
  for (std::size_t i = 0, axis = concat_axis(operation); i < axis; ++i) rounds *= joined.shape()[i];
  std::byte* next = joined.data();
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const Data& input : call.inputs) {
      const std::size_t bytes = input.tensor().bytes() / rounds;
      next = std::copy_n(input.tensor().data() + (round * bytes), bytes, next);
    }
  }
}

Verdict takes_tensors(const Operation& operation) {
  return operation.output.kind() == Kind::tensor ? Verdict::yes() : Verdict::no("it joins only tensors");
}

const bool added = add_kernel("native", {"concat", join_tensors, takes_tensors});

}
}
