// Kernels that pick or reorder a tensor's elements.
#include "ops/tensors/indexing.hpp"

#include <algorithm>

#include "backends/native/tensors/elements.hpp"
#include "backends/native/tensors/loops.hpp"
#include "core/kernel_table.hpp"
#include "ops/tensors/rules.hpp"
#include "ops/tensors/shapes.hpp"

namespace skerry::tensors {
namespace {

/// For each element of the broadcast index tensors, the offset that they add up to.
Tensor looked_up_offsets(const Selection& selection, std::span<const Data> inputs) {
  const Shape shape = axes_between(selection.shape, selection.first_looked_up, selection.last_looked_up);
  Tensor offsets(DType::i64, shape);
  std::ranges::fill(offsets.values<std::int64_t>(), selection.offset);
  for (const Selection::Lookup& lookup : selection.lookups) {
    const Tensor indices = as_type(inputs[lookup.input].tensor(), DType::i64);
    const Rows<1> rows(shape, {broadcast_strides(indices.shape(), shape.size())});
    auto* offset = elements<std::int64_t>(offsets);
    rows.for_each([&](const Rows<1>::Offsets& at) {
      for (std::int64_t i = 0; i < rows.length(); ++i) {
        const std::int64_t index = elements<std::int64_t>(indices)[at[0] + (i * rows.steps()[0])];
        *offset++ += checked_index(index, lookup.length, lookup.axis) * lookup.stride;
      }
    });
  }
  return offsets;
}

void gather(const Selection& selection, std::span<const Data> inputs, const Tensor& output) {
  const Tensor looked_up = looked_up_offsets(selection, inputs);
  const std::span offsets = looked_up.values<std::int64_t>();
  if (output.elements() == 0) return;
  const auto rows_of = [&](std::size_t first, std::size_t last) {
    return Rows<1>(axes_between(selection.shape, first, last), {axes_between(selection.strides, first, last)});
  };
  const Rows<1> before = rows_of(0, selection.first_looked_up);
  const Rows<1> after = rows_of(selection.last_looked_up, selection.shape.size());
  std::vector<std::int64_t> row_starts;
  after.for_each([&](const Rows<1>::Offsets& at) { row_starts.push_back(at[0]); });
  const std::int64_t length = after.length();
  const std::int64_t step = after.steps()[0];

  with_element_size(output.dtype(), [&]<class T>(T) {
    T* next = elements<T>(output);
    const auto take_from = [&](const T* base) {
      for (const std::int64_t offset : offsets) {
        for (const std::int64_t start : row_starts) {
          const T* row = base + offset + start;
          if (step == 1)
            next = std::copy_n(row, length, next);
          else
            for (std::int64_t i = 0; i < length; ++i) *next++ = row[i * step];
        }
      }
    };
    before.for_each([&](const Rows<1>::Offsets& at) { take_from(elements<T>(inputs[0].tensor()) + at[0]); }, 0);
  });
}

void index(const Operation& operation, Call& call) {
  const Selection selection =
      selection_of(parse_pattern(operation.params.text("pattern")), call.types.first(call.inputs.size()));
  if (!selection.lookups.empty()) return gather(selection, call.inputs, call.outputs[0].tensor());
  call.outputs[0] = packed({call.inputs[0].tensor(), selection.offset, selection.strides}, call.outputs[0].tensor());
}

void true_positions(const Operation& /*operation*/, Call& call) {
  const std::span mask = call.inputs[0].tensor().values<std::uint8_t>();
  Tensor positions(DType::i64, {std::ssize(mask) - std::ranges::count(mask, std::uint8_t{0})});
  auto* next = elements<std::int64_t>(positions);
  for (std::int64_t i = 0; i < std::ssize(mask); ++i)
    if (mask[i] != 0) *next++ = i;
  call.outputs[0] = std::move(positions);
}

void slice_positions(const Operation& operation, Call& call) {
  if (call.inputs[0].empty()) return;
  const Range range = parse_pattern(operation.params.text("slice"))[0].range(std::ssize(call.inputs[0].list()));
  Tensor positions(DType::i64, {range.count});
  for (std::int64_t i = 0; i < range.count; ++i) elements<std::int64_t>(positions)[i] = range.first + (i * range.step);
  call.outputs[0] = std::move(positions);
}

void permute(const Operation& operation, Call& call) {
  const Tensor& tensor = call.inputs[0].tensor();
  const Shape own = broadcast_strides(tensor.shape(), tensor.shape().size());
  Strided permuted{tensor};
  for (const std::int64_t axis : permutation(operation.params, own.size())) permuted.strides.push_back(own[axis]);
  call.outputs[0] = packed(permuted, call.outputs[0].tensor());
}

void reshape(const Operation& /*operation*/, Call& call) {
  call.outputs[0] = call.inputs[0].tensor().reshaped(call.types.back().shape());
}

void to_array(const Operation& /*operation*/, Call& call) {
  call.outputs[0] = call.inputs[0].image().tensor().reshaped(call.types.back().shape());
}

void shape_of(const Operation& /*operation*/, Call& call) {
  std::ranges::copy(array_shape(call.inputs[0].type()), elements<std::int64_t>(call.outputs[0].tensor()));
}

const bool added = add_kernel("native", {"index", index}) && add_kernel("native", {"true_positions", true_positions}) &&
                   add_kernel("native", {"permute", permute}) && add_kernel("native", {"reshape", reshape}) &&
                   add_kernel("native", {"to_array", to_array}) && add_kernel("native", {"shape_of", shape_of}) &&
                   add_kernel("native", {"slice_positions", slice_positions});

}
}
