#pragma once

// Optional: ops written as Halide expressions, which fuse with their neighbours. Link your program with the Halide that
// Skerry was built with.

#include <Halide.h>

#include <functional>
#include <string>

#include "skerry/op.hpp"

namespace SKERRY_API skerry {

/// An op's inputs, around the element that its formula computes.
class Neighborhood {
 public:
  virtual ~Neighborhood() = default;

  /// The element in the same channel, `dx` to the right and `dy` down. A number among the inputs comes as an f32.
  virtual Halide::Expr at(std::size_t input, int dx = 0, int dy = 0) const = 0;
  /// The same in a given channel.
  virtual Halide::Expr in_channel(std::size_t input, int channel, int dx = 0, int dy = 0) const = 0;
  /// The channel that is being computed. Formulas run fastest if they need only `at`.
  virtual int channel() const = 0;
};

/// Computes an op whose output is a packed image, and whose inputs are packed images of the same size, or numbers.
struct Formula {
  std::string op;
  /// One element of the output. It is rounded and saturated to the output's type.
  std::function<Halide::Expr(const Operation&, const Neighborhood&)> element;
  /// The largest `dx` or `dy`, either way.
  int radius = 0;
  /// What lies outside the picture: "reflect_101", "reflect", "replicate" or "constant", which is zero.
  std::string border = "reflect_101";
};

/// Teaches the backend `halide` an op that `define_op` has described.
void define_formula(Formula formula);

}  // namespace skerry
