// Shorthand for writing a TFLite custom op as a graph of OpenVINO's own ops.

#pragma once

#include <openvino/core/node.hpp>
#include <vector>

#include "tflite/read.hpp"

namespace skerry::openvino {

using Term = ov::Output<ov::Node>;
using Integers = std::vector<std::int64_t>;

template <class Op, class... Args>
Term make(Args&&... args) {
  return std::make_shared<Op>(std::forward<Args>(args)...)->output(0);
}

Term real(double value);
Term reals(const ov::Shape& shape, const std::vector<double>& values);
Term integer(std::int64_t value);
Term integers(const Integers& values);
/// 0, 1, ... `count` - 1.
Integers counting(std::int64_t count);

// These broadcast.
Term operator+(const Term& a, const Term& b);
Term operator-(const Term& a, const Term& b);
Term operator*(const Term& a, const Term& b);
Term operator/(const Term& a, const Term& b);
Term greater(const Term& a, const Term& b);
Term at_least(const Term& a, const Term& b);
Term where(const Term& condition, const Term& a, const Term& b);

Term to_f32(const Term& x);
/// A length of 0 is that of the same axis of `x`.
Term reshape(const Term& x, const Integers& shape);
Term transpose(const Term& x, const Integers& axes);
Term concat(const ov::OutputVector& parts, std::int64_t axis);
Term gather(const Term& x, const Term& indices, std::int64_t axis);
Term take(const Term& x, const Integers& indices, std::int64_t axis);

/// Throws unless `x` has `rank` axes and this one has a fixed length.
std::int64_t fixed_length(const Term& x, std::size_t axis, std::size_t rank);

/// The options of an op that keeps them by name. It throws for one that is missing or out of range.
class NamedOptions {
 public:
  explicit NamedOptions(const tflite::CustomOp& op) : values_(tflite::named_options(op)) {}

  bool has(const std::string& name) const { return values_.contains(name); }
  double number(const std::string& name) const;
  /// From 1 to `most`.
  std::int64_t count(const std::string& name, std::int64_t most) const;
  /// Each from 0 to `length` - 1.
  Integers indices(const std::string& name, std::int64_t length) const;

 private:
  const std::vector<double>& numbers(const std::string& name) const;

  std::map<std::string, std::vector<double>> values_;
};

}  // namespace skerry::openvino
