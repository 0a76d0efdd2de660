// Helpers for the emitters of pointwise ops, whose inputs are images or numbers.

#pragma once

#include <functional>
#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// Refuses an op that gives a tensor.
Verdict gives_image(const Operation& operation);

/// What a tensor beside an image holds for a channel, as an f64, which is a constant where it can be.
Expr number_for(const NodeBuilder& node, std::size_t input, int channel);
/// Whether that is the same for all channels.
bool is_uniform(const NodeBuilder& node, std::size_t input);

/// One element from an element of each input. Those of type f64 are numbers, and all others pixels.
using ElementFormula = std::function<Expr(const Operation&, const std::vector<Expr>& in)>;

/// Emits the output of an op whose images have the output's channels. The result is saturated to the output's type.
void emit_elementwise(const NodeBuilder& node, const ElementFormula& formula, int cost = 1);
bool add_elementwise(std::string op, ElementFormula formula, int cost = 1);

inline bool is_number(const Expr& operand) { return operand.type() == Halide::Float(64); }

/// a >= number and a <= number, exactly, without widening the pixels.
Expr at_least(const Expr& a, const Expr& number);
Expr at_most(const Expr& a, const Expr& number);

}  // namespace skerry::halide
