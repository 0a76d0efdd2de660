#include "backends/openvino/custom_ops/terms.hpp"

#include <numeric>
#include <openvino/op/add.hpp>
#include <openvino/op/concat.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/convert.hpp>
#include <openvino/op/divide.hpp>
#include <openvino/op/gather.hpp>
#include <openvino/op/greater.hpp>
#include <openvino/op/greater_eq.hpp>
#include <openvino/op/multiply.hpp>
#include <openvino/op/reshape.hpp>
#include <openvino/op/select.hpp>
#include <openvino/op/subtract.hpp>
#include <openvino/op/transpose.hpp>

#include "core/fail.hpp"

namespace skerry::openvino {

using namespace ov::op;

Term real(double value) { return reals({}, {value}); }

Term reals(const ov::Shape& shape, const std::vector<double>& values) {
  const std::vector<float> narrow(values.begin(), values.end());
  return make<v0::Constant>(ov::element::f32, shape, static_cast<const void*>(narrow.data()));
}

Term integer(std::int64_t value) {
  return make<v0::Constant>(ov::element::i64, ov::Shape{}, static_cast<const void*>(&value));
}

Term integers(const Integers& values) {
  return make<v0::Constant>(ov::element::i64, ov::Shape{values.size()}, static_cast<const void*>(values.data()));
}

Integers counting(std::int64_t count) {
  Integers values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Term operator+(const Term& a, const Term& b) { return make<v1::Add>(a, b); }
Term operator-(const Term& a, const Term& b) { return make<v1::Subtract>(a, b); }
Term operator*(const Term& a, const Term& b) { return make<v1::Multiply>(a, b); }
Term operator/(const Term& a, const Term& b) { return make<v1::Divide>(a, b); }
Term greater(const Term& a, const Term& b) { return make<v1::Greater>(a, b); }
Term at_least(const Term& a, const Term& b) { return make<v1::GreaterEqual>(a, b); }
Term where(const Term& condition, const Term& a, const Term& b) { return make<v1::Select>(condition, a, b); }

Term to_f32(const Term& x) { return make<v0::Convert>(x, ov::element::f32); }
Term reshape(const Term& x, const Integers& shape) { return make<v1::Reshape>(x, integers(shape), true); }
Term transpose(const Term& x, const Integers& axes) { return make<v1::Transpose>(x, integers(axes)); }
Term concat(const ov::OutputVector& parts, std::int64_t axis) { return make<v0::Concat>(parts, axis); }

Term gather(const Term& x, const Term& indices, std::int64_t axis) {
  return make<v8::Gather>(x, indices, integer(axis));
}

Term take(const Term& x, const Integers& indices, std::int64_t axis) { return gather(x, integers(indices), axis); }

std::int64_t fixed_length(const Term& x, std::size_t axis, std::size_t rank) {
  const ov::PartialShape& shape = x.get_partial_shape();
  if (shape.rank().is_dynamic() || shape.size() != rank || shape[static_cast<std::ptrdiff_t>(axis)].is_dynamic())
    fail("it needs {} axes of fixed lengths, but is given {}", rank, shape.to_string());
  return shape[static_cast<std::ptrdiff_t>(axis)].get_length();
}

const std::vector<double>& NamedOptions::numbers(const std::string& name) const {
  const auto found = values_.find(name);
  if (found == values_.end() || found->second.empty()) fail("it lacks the option '{}'", name);
  return found->second;
}

double NamedOptions::number(const std::string& name) const { return numbers(name).front(); }

std::int64_t NamedOptions::count(const std::string& name, std::int64_t most) const {
  const double value = number(name);
  if (!(value >= 1 && value <= static_cast<double>(most))) fail("its '{}' is {}, not 1 to {}", name, value, most);
  return static_cast<std::int64_t>(value);
}

Integers NamedOptions::indices(const std::string& name, std::int64_t length) const {
  const std::vector<double>& values = numbers(name);
  for (const double value : values)
    if (!(value >= 0 && value < static_cast<double>(length)))
      fail("its '{}' has {}, not 0 to {}", name, value, length - 1);
  return {values.begin(), values.end()};
}

}  // namespace skerry::openvino
