// The operators of expressions, and the element-wise functions that work like them.
#pragma once

#include <span>
#include <string_view>

#include "skerry/graph.hpp"

namespace skerry::tensors {

enum class Symbol : std::uint8_t {
  // With two operands.
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  matmul,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  // With one.
  invert,
  negate,
  abs,
  floor,
  // With one, and a float as the result.
  sqrt,
  exp,
  log,
  sin,
  cos,
  tanh,
  sigmoid,
};

inline bool is_unary(Symbol symbol) { return symbol >= Symbol::invert; }
inline bool gives_float(Symbol symbol) { return symbol >= Symbol::sqrt; }
inline bool is_comparison(Symbol symbol) { return symbol >= Symbol::less && symbol <= Symbol::not_equal; }
inline bool is_bitwise(Symbol symbol) {
  return (symbol >= Symbol::bit_and && symbol <= Symbol::bit_xor) || symbol == Symbol::invert;
}

/// As the parameter `symbol` has it: "+", "//", "sqrt".
std::string_view spelling(Symbol symbol);
Symbol symbol_of(const Params& params);

/// A use of the op `operator`.
Value apply(Symbol symbol, std::vector<Argument> operands);

/// The type to which NumPy converts these tensors for the operator. It is the result's too, but in a comparison.
DType operand_dtype(Symbol symbol, std::span<const Type> operands);

}
