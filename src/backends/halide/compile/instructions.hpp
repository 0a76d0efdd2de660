// Instruction selection for x86, where Halide does not find the instruction by itself.
//
// Formulas are scalar, so they cannot name a shuffle. They hold a placeholder call instead, which `select_instructions`
// replaces once the loops are vectorised. For 3*a + 10*b on bytes:
//
//   in the formula     skerry_dot(a, 3, b, 10)
//   after selection    (a0 b0 a1 b1 ...) * (3 10 3 10 ...), with neighbouring products added: one vpmaddubsw
//
// Where the target lacks the instruction there is no placeholder, and the caller writes the plain formula.

#pragma once

#include <optional>
#include <vector>

#include "backends/halide/compile/pixels.hpp"

namespace skerry::halide {

bool has_avx2(const Halide::Target& target);
/// Whether it shuffles the bytes of a whole 64-byte register.
bool has_vbmi(const Halide::Target& target);

/// The sum of weights[k] * terms[k], two terms to an instruction: of u8 in 16 bits, or of i16 in 32.
std::optional<Expr> dot_in_pairs(const Halide::Target& target, Halide::Type type, const std::vector<Expr>& terms,
                                 const std::vector<double>& weights);

/// An i32 from the low 16 bits of each.
Expr halves(const Expr& low, const Expr& high);

/// The sum of the products of the low halves, and of the high halves, of two i32, and `addend`. Each half is an i16.
Expr dot_of_halves(const Halide::Target& target, const Expr& a, const Expr& b, const Expr& addend);

/// A stage that a routine in platform/x86/ computes, which needs AVX2. `reads` is never evaluated: it shows Halide what
/// the routine reads for one element.
Func routine_stage(const std::string& name, const std::vector<Halide::ExternFuncArgument>& arguments, Halide::Type type,
                   const std::vector<Var>& variables, const Expr& reads);

/// The entry of a table of 256 u8, for a whole vector of levels at once.
std::optional<Expr> byte_of_table(const Halide::Target& target, const Halide::ImageParam& table, const Expr& level);

/// at(i + offset), beside at(i). A vector takes all lanes but one from that, since its own loads would straddle cache
/// lines.
Expr neighbour(const Halide::Target& target, const std::function<Expr(Expr)>& at, const Expr& i, int offset);

/// The same value, which Halide cannot regroup with its reader's terms, or match to a pattern of its own. LLVM can.
Expr as_written(const Expr& value);

/// (value + half) >> bits, where the sum fits the type.
Expr descale(const Expr& value, int bits);

/// (a * b + 2^14) >> 15 of two i16, which are not both -32768.
Expr rounded_product(const Expr& a, const Expr& b);

/// An integer in a narrower type that holds its value.
Expr narrow(Halide::Type type, const Expr& value);

/// The address of the memory of a kernel's argument.
Expr host_of(const std::string& name);

void select_instructions(Halide::Pipeline& pipeline, const Halide::Target& target);

}  // namespace skerry::halide
