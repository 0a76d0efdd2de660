// NumPy's rules for element types, literals, axes and broadcasting, which the tensor ops share.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace skerry::tensors {

inline bool is_float(DType dtype) { return dtype == DType::f16 || dtype == DType::f32 || dtype == DType::f64; }

/// NumPy's `promote_types`: the narrowest type that holds the values of both.
DType exact_promotion(DType a, DType b);
/// The type of a result from these operands. It is NumPy's, but that any integer with f32 gives f32.
DType promoted(std::span<const Type> operands);
/// The type in which NumPy takes a root or a logarithm: the narrowest float that holds this type.
inline DType as_float(DType dtype) { return exact_promotion(dtype, DType::f16); }
/// The least and the greatest number of an integer type.
std::pair<double, double> range_of(DType dtype);

/// Whether a `cast` is of a tensor, scales nothing, and does not depend on how OpenCV rounds a NaN.
bool is_plain_cast(const Operation& cast);

/// A constant's data, or null for any other value.
const Tensor* constant_of(const Value& value);
/// Whether it stands for Python's own numbers, which take the other operand's type: an i64 constant without axes, or
/// an f64 constant.
bool is_literal(const Value& value);
/// The literal of a whole number.
Value integer_literal(double number);

/// What becomes of a whole number that the other operand's type cannot hold.
enum class Overflow : std::uint8_t { refuse, widen };
/// The operands, with each literal in the type that the others give it.
std::vector<Value> with_typed_literals(std::span<const Value> operands, Overflow overflow = Overflow::refuse);

/// An image as a tensor of HxW or HxWxC. Any other value is left as it is.
Value as_array(const Value& value);
std::vector<Value> as_arrays(std::span<const Value> values);
/// The same step on `changed`, or nothing if those are its `inputs`.
std::optional<Value> with_inputs(const Operation& operation, std::span<const Value> inputs,
                                 std::span<const Value> changed);
/// An `Op::lower` for an op that takes images as tensors.
std::optional<Value> lower_to_arrays(const Operation& operation, std::span<const Value> inputs);

/// Refuses any other kind.
const Type& expect_tensor(const Type& type);
/// Counts a negative axis from the end, and refuses one that is not among `rank`.
std::size_t checked_axis(int axis, std::size_t rank);
Param axis_param(std::string doc, ParamValue fallback = {});
/// Refuses shapes that do not broadcast.
Shape broadcast(const Shape& a, const Shape& b);
/// The axes `first` to `last - 1`.
inline Shape axes_between(const Shape& shape, std::size_t first, std::size_t last) {
  return Shape(std::span(shape.begin() + first, shape.begin() + last));
}

}
