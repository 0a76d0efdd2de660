// A model's tensors have a batch axis, and a list's entries have none. These ops go between the two.
#include "core/fail.hpp"
#include "core/node.hpp"
#include "skerry/ops/inference.hpp"

namespace skerry {
namespace {

const Shape& tensor_shape(const Type& type) {
  if (type.kind() != Kind::tensor) refuse("it takes tensors");
  return type.shape();
}

Type with_first_axis(const Type& entry, std::int64_t length) {
  if (tensor_shape(entry).size() == Shape::max_rank) refuse("a tensor has at most {} axes", Shape::max_rank);
  Shape shape{length};
  for (const std::int64_t axis : entry.shape()) shape.push_back(axis);
  return Type::tensor(entry.dtype(), shape);
}

Type without_first_axis(const Type& batch) {
  const Shape& shape = tensor_shape(batch);
  if (shape.empty()) refuse("a single number has no batch axis");
  return Type::tensor(batch.dtype(), Shape(std::span(shape.begin() + 1, shape.end())));
}

const Op& drop_batch_op = define_op({
    .name = "drop_batch",
    .doc = "Takes away a first axis of length 1.",
    .infer = [](const Operation& operation) { return without_first_axis(operation.inputs[0]); },
    .internal = true,
    .form = Form::reshape,
});

const Op& add_batch_op = define_op({
    .name = "add_batch",
    .doc = "Puts an axis of length 1 in front.",
    .infer = [](const Operation& operation) { return with_first_axis(operation.inputs[0], 1); },
    .lower = [](const Operation&, std::span<const Value> inputs) -> std::optional<Value> {
      if (inputs[0].node().operation.op == &drop_batch_op) return inputs[0].node().inputs[0];
      return std::nullopt;
    },
    .internal = true,
});

const Op& split_batch_op = define_op({
    .name = "split_batch",
    .doc = "Unstacks a tensor into a list along its first axis. infer_each then runs a model on each entry.",
    .ports = {{.doc = "A tensor."}},
    .infer = [](const Operation& operation) { return Type::list(without_first_axis(operation.inputs[0])); },
});

const Op& join_batch_op = define_op({
    .name = "join_batch",
    .doc = "Stacks a list's tensors along a new first axis. An empty entry becomes a row of zeros.",
    .ports = {{.doc = "A list of tensors of one shape.", .whole = true}},
    .infer =
        [](const Operation& operation) {
          if (!operation.inputs[0].is_list()) refuse("it takes a list, such as infer_each gives");
          return with_first_axis(operation.inputs[0].entry(), any_size);
        },
    .sized_by_data = true,
});

}

Value split_batch(Value tensor) { return step("split_batch", {tensor}); }
Value join_batch(Value list) { return step("join_batch", {list}); }

}
