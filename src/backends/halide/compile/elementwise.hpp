// Helpers for the emitters of pointwise ops, whose inputs are images or numbers.

#pragma once

#include <functional>
#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// Refuses an op that gives a tensor.
Verdict gives_image(const Operation& operation);

/// What a tensor beside an image holds for a channel, as an f64. It is a constant if it is known, and finite as an f32:
/// the optimiser takes loose arithmetic on any other for code that never runs.
Expr number_for(const NodeBuilder& node, std::size_t input, int channel);
/// Whether that is the same for all channels.
bool is_uniform(const NodeBuilder& node, std::size_t input);

/// An image for an op that turns it into integers or a mask. The optimiser takes what loose arithmetic gives for
/// finite, and would drop the tests that catch a NaN. So a float that is computed here is hidden from it, for one
/// instruction.
Pixels image_to_test(const NodeBuilder& node, std::size_t input);

/// One element from an element of each input. Those of type f64 are numbers, and all others pixels.
using ElementFormula = std::function<Expr(const Operation&, const std::vector<Expr>& in)>;

/// Emits the output of an op whose images have the output's channels. The result is saturated to the output's type.
void emit_elementwise(const NodeBuilder& node, const ElementFormula& formula, int cost = 1);
bool add_elementwise(std::string op, ElementFormula formula, int cost = 1);

inline bool is_number(const Expr& operand) { return operand.type() == Halide::Float(64); }

/// a >= number and a <= number, exactly, without widening the pixels.
Expr at_least(const Expr& a, const Expr& number);
Expr at_most(const Expr& a, const Expr& number);

/// The same value, but Halide cannot regroup its terms with those of its reader.
Expr unreassociated(const Expr& value);

/// False for NaN. Halide's own is true then, even if strict.
Expr is_less_or_equal(const Expr& a, const Expr& b);
/// It tests the bits, since the optimiser concludes from loose arithmetic that a float equals itself.
Expr has_nan_bits(const Expr& value);

/// `other` if it is less than `kept`, and else `kept`, so a NaN in `other` is passed over. It is one instruction, as is
/// `Halide::min`, whose operands the optimiser may swap or regroup.
Expr lesser(const Expr& kept, const Expr& other);
/// Likewise if it is greater.
Expr greater(const Expr& kept, const Expr& other);

}  // namespace skerry::halide
