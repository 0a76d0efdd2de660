// Ops that make tensors, or give their elements another shape.
#include "ops/tensors/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/anchors.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::tensors {
namespace {

/// Of `arange` and `grid`.
constexpr std::int64_t most_rows = 1 << 24;

Type reshaped_type(const Operation& operation) {
  const Type& tensor = expect_tensor(operation.inputs[0]);
  Shape shape;
  for (const double length : operation.params.numbers("shape")) shape.push_back(static_cast<std::int64_t>(length));
  if (std::ranges::count(shape, -1) > 1) refuse("'shape' may have one -1 at most; give the other lengths");
  const auto open = static_cast<std::size_t>(std::ranges::find(shape, -1) - shape.begin());
  Shape given = shape;
  if (open < shape.size()) given[open] = 1;
  const std::int64_t product = given.elements();
  if (open < shape.size() && product == 0) refuse("beside a 0 in 'shape', -1 could be any length; give it");

  const std::int64_t elements = tensor.shape().elements();
  if (elements == any_size) return Type::tensor(tensor.dtype(), shape);
  if (open < shape.size()) shape[open] = elements / product;
  if (shape.elements() != elements)
    refuse("{} elements do not fill the shape {}; change 'shape'", elements, to_string(operation.params["shape"]));
  return Type::tensor(tensor.dtype(), shape);
}

Type permuted_type(const Operation& operation) {
  const Type& tensor = expect_tensor(operation.inputs[0]);
  Shape shape;
  for (const std::int64_t axis : permutation(operation.params, tensor.shape().size()))
    shape.push_back(tensor.shape()[axis]);
  return Type::tensor(tensor.dtype(), shape);
}

std::optional<Value> lower_stack(const Operation& operation, std::span<const Value> inputs) {
  const std::vector<Value> parts = with_typed_literals(as_arrays(inputs));
  const Shape& first = parts[0].type().shape();
  const std::size_t axis = checked_axis(operation.params.integer("axis"), first.size() + 1);
  std::string pattern;
  for (std::size_t i = 0; i < axis; ++i) pattern += "::,";
  std::vector<Argument> widened;
  for (const Value& part : parts) {
    if (const Shape& shape = part.type().shape(); !Type::tensor({}, first).admits(Type::tensor({}, shape)))
      refuse("the shapes {} and {} differ; give tensors of one shape", to_string(first), to_string(shape));
    widened.emplace_back(step("skerry:index", {part}, {{"pattern", pattern + "None"}}));
  }
  return step("concat", std::move(widened), {{"axis", axis}});
}

std::optional<Value> lower_arange(const Operation& operation, std::span<const Value> /*inputs*/) {
  const Tensor numbers(DType::i64, {operation.params.integer("n")});
  const std::span values = numbers.values<std::int64_t>();
  std::iota(values.begin(), values.end(), 0);
  return constant(numbers);
}

std::optional<Value> lower_grid(const Operation& operation, std::span<const Value> /*inputs*/) {
  std::vector<Grid> grids;
  std::int64_t cells = 0;
  for (const double stride : operation.params.numbers("strides"))
    cells += grids.emplace_back(operation.params.size("size"), static_cast<int>(stride)).cells();
  if (cells > most_rows) refuse("{} cells are over the limit of {}; give larger strides", cells, most_rows);
  const Tensor table(DType::f32, {cells, 3});
  float* next = table.values<float>().data();
  for (const Grid& grid : grids)
    for (int row = 0; row < grid.rows; ++row)
      for (int column = 0; column < grid.columns; ++column)
        for (const int number : {column, row, grid.stride}) *next++ = static_cast<float>(number);
  return constant(table);
}

Type array_type(const Operation& operation) {
  const Type& image = image_input(operation);
  return Type::tensor(image.dtype(), array_shape(image));
}

std::optional<Value> lower_to_array(const Operation& operation, std::span<const Value> inputs) {
  if (operation.inputs[0].kind() == Kind::image) return lower_to_packed(operation, inputs);
  expect_tensor(operation.inputs[0]);
  return inputs[0];
}

const bool defined = [] {
  const Port one{.doc = "A tensor."};
  define_shadowable_op({.name = "reshape",
                        .doc = "The same elements, in the same order, under another shape.",
                        .ports = {one},
                        .params = {{.name = "shape",
                                    .kind = ParamKind::integers,
                                    .doc = "The length of each axis. One may be -1, for what the others leave.",
                                    .min = -1}},
                        .infer = reshaped_type,
                        .lower = lower_to_arrays});
  define_shadowable_op({.name = "permute",
                        .doc = "Reorders a tensor's axes, as NumPy's transpose does.",
                        .ports = {one},
                        .params = {{.name = "axes",
                                    .kind = ParamKind::integers,
                                    .doc = "For each axis of the result, the input's axis.",
                                    .min = -8,
                                    .max = 7}},
                        .infer = permuted_type,
                        .lower = lower_to_arrays});
  define_shadowable_op({.name = "stack",
                        .doc = "Joins tensors along a new axis. Their element types are promoted to one.",
                        .ports = {{.doc = "Tensors of one shape.", .max = Port::many}},
                        .params = {axis_param("The new axis' place in the result.", 0)},
                        .lower = lower_stack,
                        .promotes = true});
  define_shadowable_op(
      {.name = "arange",
       .doc = "The numbers 0 to n - 1, as i64.",
       .ports = {},
       .params = {{.name = "n", .kind = ParamKind::integer, .doc = "How many.", .min = 0, .max = most_rows}},
       .lower = lower_arange});
  define_shadowable_op(
      {.name = "grid",
       .doc =
           "The cells of a detector's feature maps, as f32 rows of column, row and stride. They come row by row, for "
           "each stride in turn. A cell that the edge cuts counts too.",
       .ports = {},
       .params =
           {{.name = "size", .kind = ParamKind::size, .doc = "The model's input size.", .min = 1, .max = max_side},
            {.name = "strides",
             .kind = ParamKind::integers,
             .doc = "The side of a cell in each map, in pixels.",
             .min = 1,
             .max = max_side}},
       .lower = lower_grid});
  define_shadowable_op(
      {.name = "to_array",
       .doc =
           "An image's pixels as they are, as a tensor of HxWxC, or of HxW if it is gray. Expressions on that follow "
           "NumPy, and any image op takes such a tensor back as a picture.",
       .ports = {{.doc = "An image. YUV is taken as BGR."}},
       .infer = array_type,
       .lower = lower_to_array});
  define_shadowable_op({.name = "shape_of",
                        .doc = "The field `shape`.",
                        .infer =
                            [](const Operation& operation) {
                              return Type::tensor(DType::i64, {std::ssize(array_shape(operation.inputs[0]))});
                            },
                        .internal = true});
  return true;
}();

}

Shape array_shape(const Type& type) {
  if (type.kind() != Kind::image) return expect_tensor(type).shape();
  Shape shape{type.size().height, type.size().width};
  if (type.format().channels > 1) shape.push_back(type.format().channels);
  return shape;
}

Shape permutation(const Params& params, std::size_t rank) {
  const std::vector<double>& given = params.numbers("axes");
  if (given.size() != rank) refuse("'axes' names {} axes, and the tensor has {}; name each once", given.size(), rank);
  Shape axes;
  for (const double number : given) {
    const auto axis = static_cast<std::int64_t>(checked_axis(static_cast<int>(number), rank));
    if (std::ranges::count(axes, axis) > 0) refuse("'axes' names axis {} twice; name each once", axis);
    axes.push_back(axis);
  }
  return axes;
}

}
