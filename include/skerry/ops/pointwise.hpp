#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

// Ops on each element of images or tensors. An operand may also be a number, or `scalars` for its channels.

namespace SKERRY_API skerry {

/// A constant with one number for each channel.
Value scalars(const std::vector<double>& numbers);

struct ArithmeticOptions {
  /// The result's element type. Operands of different types need it.
  std::optional<DType> dtype;
};

struct ProductOptions {
  double scale = 1;
  std::optional<DType> dtype;
};

/// Integers saturate, and an integer divided by zero is zero.
Value add(const Value& a, const Value& b, const ArithmeticOptions& options = {});
Value subtract(const Value& a, const Value& b, const ArithmeticOptions& options = {});
Value multiply(const Value& a, const Value& b, const ProductOptions& options = {});
Value divide(const Value& a, const Value& b, const ProductOptions& options = {});
Value abs_diff(const Value& a, const Value& b);
Value abs(const Value& a);
Value min(const Value& a, const Value& b);
Value max(const Value& a, const Value& b);

struct WeightOptions {
  double alpha = 1;
  double beta = 1;
  double gamma = 0;
  std::optional<DType> dtype;
};

/// a * alpha + b * beta + gamma.
Value add_weighted(const Value& a, const Value& b, const WeightOptions& options);
/// a * weight + b * (1 - weight), rounded to the type of `a`.
Value blend(const Value& a, const Value& b, const Value& weight);

struct CastOptions {
  double scale = 1;
  double offset = 0;
};

/// a * scale + offset, rounded and saturated.
Value cast(const Value& a, DType dtype, const CastOptions& options = {});

struct AngleOptions {
  bool degrees = false;
};

Value sqrt(const Value& a);
Value exp(const Value& a);
Value magnitude(const Value& x, const Value& y);
Value phase(const Value& x, const Value& y, const AngleOptions& options = {});
Value cos(const Value& angle, const AngleOptions& options = {});
Value sin(const Value& angle, const AngleOptions& options = {});
/// The fields "magnitude" and "angle".
Value cart_to_polar(const Value& x, const Value& y, const AngleOptions& options = {});
/// The fields "x" and "y".
Value polar_to_cart(const Value& magnitude, const Value& angle, const AngleOptions& options = {});

Value bitwise_and(const Value& a, const Value& b);
Value bitwise_or(const Value& a, const Value& b);
Value bitwise_xor(const Value& a, const Value& b);
Value bitwise_not(const Value& a);

/// 255 where the relation holds, and else 0. It is "eq", "ne", "lt", "le", "gt" or "ge".
Value compare(const Value& a, const Value& b, const std::string& relation);
/// `a` where `mask` is not zero, and else `b`.
Value select(const Value& mask, const Value& a, const Value& b);
/// `a` where `where` is not zero, and else zero.
Value mask(const Value& a, const Value& where);

struct ThresholdOptions {
  /// Give it, or else `otsu`.
  std::optional<double> value;
  double max = 255;
  /// "binary", "binary_inv", "trunc", "to_zero" or "to_zero_inv".
  std::string type = "binary";
  bool otsu = false;
};

Value threshold(const Value& a, const ThresholdOptions& options);
/// The same at a level that the pipeline computes.
Value threshold(const Value& a, const Value& level, const ThresholdOptions& options);

struct RangeOptions {
  /// One number, or one for each channel.
  std::vector<double> low;
  std::vector<double> high;
};

/// A gray mask that is 255 where every channel is within its bounds.
Value in_range(const Value& image, const RangeOptions& options);
/// Looks each u8 element up in a tensor of shape 256, or 256 x channels.
Value lut(const Value& image, const Value& table);

/// The fields "0", "1" and so on: a gray image for each channel.
Value split(const Value& image);
Value extract_channel(const Value& image, int channel);
/// Without `color`, three channels are BGR and four are BGRA.
Value merge(const std::vector<Value>& images, std::optional<Color> color = {});

inline Value operator+(const Value& a, const Value& b) { return add(a, b); }
inline Value operator-(const Value& a, const Value& b) { return subtract(a, b); }
inline Value operator-(const Value& a) { return subtract(0.0, a); }
inline Value operator*(const Value& a, const Value& b) { return multiply(a, b); }
inline Value operator/(const Value& a, const Value& b) { return divide(a, b); }
inline Value operator&(const Value& a, const Value& b) { return bitwise_and(a, b); }
inline Value operator|(const Value& a, const Value& b) { return bitwise_or(a, b); }
inline Value operator^(const Value& a, const Value& b) { return bitwise_xor(a, b); }
inline Value operator~(const Value& a) { return bitwise_not(a); }
inline Value operator<(const Value& a, const Value& b) { return compare(a, b, "lt"); }
inline Value operator<=(const Value& a, const Value& b) { return compare(a, b, "le"); }
inline Value operator>(const Value& a, const Value& b) { return compare(a, b, "gt"); }
inline Value operator>=(const Value& a, const Value& b) { return compare(a, b, "ge"); }

}  // namespace skerry
