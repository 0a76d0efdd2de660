#include "ops/alternatives.hpp"

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"

namespace skerry {
namespace {

Value as_regions_like(const Type& wanted, const Value& boxes) {
  const Shape& shape = boxes.type().shape();
  if (wanted.is_list() && shape.elements() == 0) return as_regions(constant(Tensor(DType::f64, {0, 4})));
  return as_regions(wanted.is_list() && shape.size() == 1 ? step("add_batch", {boxes}) : boxes);
}

Value as_format(const PixelFormat& wanted, Value picture) {
  if (wanted.planar()) return picture;
  picture = as_packed(picture);
  const Color color = picture.type().format().color;
  if (color != wanted.color && color != Color::plain && wanted.color != Color::plain)
    picture = step("convert_color", {picture}, {{"to", wanted.color}});
  return picture.type().dtype() == wanted.dtype ? picture : step("cast", {picture}, {{"dtype", wanted.dtype}});
}

/// Numbers written in a file are f64, and have no element type of their own.
Value as_tensor_like(const Type& wanted, const Value& value) {
  if (!value.node().is(Form::constant) || value.type().dtype() != DType::f64) return value;
  const Tensor& numbers = value.node().operation.params.tensor("value");
  const Shape& shape = wanted.shape();
  const bool fits = shape.known() && (numbers.elements() == 1 || numbers.shape().elements() == shape.elements());
  const Shape& chosen = fits ? shape : numbers.shape();
  if (wanted.dtype() == DType::f64 && chosen == numbers.shape()) return value;
  const bool whole_numbers = wanted.dtype() < DType::f16;
  if (whole_numbers && Tensor::of(wanted.dtype(), numbers.shape(), numbers.numbers()).numbers() != numbers.numbers())
    refuse("{} cannot hold {}; cast the other value to f32", to_string(wanted.dtype()), to_string(ParamValue(numbers)));
  return constant(Tensor::of(wanted.dtype(), chosen, numbers.numbers()));
}

}

Value as_alternative_to(const Type& wanted, const Value& value) {
  const Type& given = value.type();
  if (wanted.kind() == Kind::image && given.kind() == Kind::image)
    return wanted.format() == given.format() ? value : as_format(wanted.format(), value);
  if (given.kind() != Kind::tensor || given.is_list()) return value;
  if (wanted.kind() == Kind::region) return as_regions_like(wanted, value);
  return wanted.kind() == Kind::tensor && !wanted.is_list() ? as_tensor_like(wanted, value) : value;
}

bool can_fill(const Type& wanted, const Type& numbers) {
  if (wanted.is_list() || numbers.is_list() || numbers.kind() != Kind::tensor) return false;
  if (numbers.shape().elements() != 1) return false;
  return wanted.kind() == Kind::tensor || (wanted.kind() == Kind::image && !wanted.format().planar());
}

}
