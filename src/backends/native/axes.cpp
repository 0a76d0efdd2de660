// Kernels that reshape, stack and unstack tensors.
#include <algorithm>

#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

Shape batch_shape(std::int64_t count, const Shape& entry) {
  Shape shape{count};
  for (const std::int64_t length : entry) shape.push_back(length);
  return shape;
}

Tensor batch_entry(const Tensor& batch, std::int64_t index) {
  return batch.slice(index, 1).reshaped(Shape(std::span(batch.shape().begin() + 1, batch.shape().end())));
}

void add_batch(const Operation& /*operation*/, Call& call) {
  const Tensor& entry = call.inputs[0].tensor();
  call.outputs[0] = entry.reshaped(batch_shape(1, entry.shape()));
}

void drop_batch(const Operation& /*operation*/, Call& call) {
  const Tensor& batch = call.inputs[0].tensor();
  if (batch.shape()[0] != 1) fail("one item gave a tensor of {}, whose first axis is not 1", to_string(batch.shape()));
  call.outputs[0] = batch_entry(batch, 0);
}

void as_picture(const Operation& /*operation*/, Call& call) {
  const Tensor& tensor = call.inputs[0].tensor();
  const Type& type = call.types.back();
  call.outputs[0] = Image::view(type.format(), type.size(), tensor.data(), 0, tensor.owner());
}

void split_batch(const Operation& /*operation*/, Call& call) {
  const Tensor& batch = call.inputs[0].tensor();
  List entries;
  entries.reserve(batch.shape()[0]);
  for (std::int64_t i = 0; i < batch.shape()[0]; ++i) entries.emplace_back(batch_entry(batch, i));
  call.outputs[0] = std::move(entries);
}

void join_batch(const Operation& operation, Call& call) {
  if (call.inputs[0].empty()) return;
  const List& entries = call.inputs[0].list();
  const auto first = std::ranges::find(entries, false, &Data::empty);
  Shape shape;
  for (const std::int64_t length : first == entries.end() ? call.types[0].shape() : first->tensor().shape())
    shape.push_back(length == any_size ? 0 : length);

  const Tensor batch(operation.output.dtype(), batch_shape(std::ssize(entries), shape));
  for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
    const Tensor row = batch_entry(batch, i);
    if (entries[i].empty()) {
      std::fill_n(row.data(), row.bytes(), std::byte{0});
    } else if (const Tensor& entry = entries[i].tensor(); entry.shape() == shape) {
      entry.copy_to(row);
    } else {
      fail("entries of {} and {} cannot be stacked; give them one size", to_string(shape), to_string(entry.shape()));
    }
  }
  call.outputs[0] = batch;
}

const bool added = add_kernel("native", {"add_batch", add_batch}) && add_kernel("native", {"drop_batch", drop_batch}) &&
                   add_kernel("native", {"split_batch", split_batch}) &&
                   add_kernel("native", {"join_batch", join_batch}) && add_kernel("native", {"as_picture", as_picture});

}
}
