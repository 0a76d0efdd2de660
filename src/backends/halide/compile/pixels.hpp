#pragma once

#include <Halide.h>

#include <functional>
#include <vector>

#include "skerry/type.hpp"

namespace skerry::halide {

using Halide::Expr;
using Halide::Func;
using Halide::RDom;
using Halide::Var;

Halide::Type type_of(DType dtype);

/// Converts as OpenCV does: to an integer type by rounding halves to even, and saturating.
Expr saturate(Halide::Type type, const Expr& value);

/// A float of at most 2^22 in size as a signed integer, with halves to even. It is quicker than `Halide::round`.
Expr nearest_integer(const Expr& value);

/// One plane of a picture, as a formula. Formulas are inlined into their readers until something keeps them in memory.
///
/// A formula is asked only for rows that exist. But vectors are whole, so a picture narrower than one is also asked for
/// columns past its width, up to `max_lanes`. It may give anything there, but must not read outside a buffer.
struct Pixels {
  /// From one expression in x and y for each channel.
  static Pixels by_pixel(Expr width, Expr height, const std::function<std::vector<Expr>(Expr x, Expr y)>& channels);
  /// From one expression for all channels alike, in y and i = x * channels + c. This form needs no shuffles.
  static Pixels by_element(Expr width, Expr height, int channels, const std::function<Expr(Expr i, Expr y)>& element);

  /// Channel `c` should be a number, or become one when channels are unrolled.
  Expr operator()(const Expr& x, const Expr& y, const Expr& c) const { return pixel(x, y, c); }
  /// The same with a function, of this cost, applied to each element.
  Pixels mapped(const std::function<Expr(Expr)>& function, int added_cost) const;
  /// A picture of `rows` rows, whose row y is this one's `row(y)`.
  Pixels with_rows(const Expr& rows, const std::function<Expr(Expr y)>& row) const;
  Halide::Type type() const { return pixel.type(); }
  /// For a whole strip, at least.
  bool in_memory() const { return cost == 0; }

  Expr width;
  Expr height;
  int channels = 1;
  /// Of x, y and c.
  Func pixel;
  /// Of i and y. Defined for one channel, for pixels in memory, and for those made `by_element`.
  Func element;
  /// The buffer or the stage that `element` reads unchanged, if there is one.
  Halide::ExternFuncArgument memory;
  /// Roughly, the operations for each element since it was last in memory.
  int cost = 1;
  /// The lanes of the vectors to compute it in, up to `max_lanes`, or 0 for what suits the types in the formula.
  int lanes = 0;
  /// Whether to compute it an element at a time instead.
  bool scalar = false;
};

}  // namespace skerry::halide
