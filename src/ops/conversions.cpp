#include "ops/conversions.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

Type picture_type(const Operation& operation) {
  const Type& tensor = operation.inputs[0];
  const Shape& shape = tensor.shape();
  expect_pixel_dtype(tensor);
  if (shape[0] == 0 || shape[1] == 0) refuse("a picture needs at least one pixel");
  const int channels = shape.size() == 2 ? 1 : static_cast<int>(shape[2]);
  const auto side = [](std::int64_t length) { return static_cast<int>(std::min<std::int64_t>(length, 1 << 30)); };
  return Type::image(channels < 3 ? PixelFormat::plain(channels, tensor.dtype())
                                  : PixelFormat::of(channels == 3 ? Color::bgr : Color::bgra, tensor.dtype()),
                     within_limits({side(shape[1]), side(shape[0])}));
}

const Op& as_picture_op = define_op({
    .name = "as_picture",
    .doc = "A tensor of rows, columns and channels as an image.",
    .infer = picture_type,
    .internal = true,
});

}

bool is_picture_tensor(const Type& type) {
  const Shape& shape = type.shape();
  return type.kind() == Kind::tensor && (shape.size() == 2 || (shape.size() == 3 && shape[2] >= 1 && shape[2] <= 4));
}

Value as_picture(const Value& value) {
  if (!is_picture_tensor(value.type())) return value;
  if (value.type().dtype() != DType::boolean) return step("as_picture", {value});
  return step("as_picture", {step("cast", {value}, {{"dtype", DType::u8}, {"scale", 255}})});
}

Value as_packed(const Value& value) {
  const bool planar = value.type().kind() == Kind::image && value.type().format().planar();
  return planar ? step("convert_color", {value}, {{"to", Color::bgr}}) : value;
}

Value as_8_bit(const Value& value) {
  const Type& type = value.type();
  const bool deep = type.kind() == Kind::image && type.format().planar() && type.dtype() != DType::u8;
  return deep ? step("convert_color", {value}, {{"to", Color::gray}}) : value;
}

std::optional<Value> lower_to_gray(const Operation& operation, std::span<const Value> inputs) {
  if (operation.inputs[0].kind() == Kind::image && operation.inputs[0].format().color == Color::gray)
    return std::nullopt;
  return converted(operation, inputs,
                   [](const Value& image) { return step("convert_color", {image}, {{"to", Color::gray}}); });
}

Value as_regions(const Value& value) {
  return value.type().kind() == Kind::tensor ? step("to_regions", {value}) : value;
}

std::optional<Value> converted(const Operation& operation, std::span<const Value> inputs, const Conversion& first,
                               const Conversion& others) {
  std::vector<Argument> arguments;
  bool changed = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Conversion& convert = i == 0 ? first : others;
    arguments.emplace_back(operation.ports[i], convert ? convert(inputs[i]) : inputs[i]);
    changed |= &arguments.back().value.node() != &inputs[i].node();
  }
  if (!changed) return std::nullopt;
  return step(qualified_name(*operation.op), std::move(arguments), operation.params);
}

}
