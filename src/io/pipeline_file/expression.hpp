// The syntax of `expr`, which is that of NumPy's expressions.
#pragma once

#include <string>
#include <vector>

#include "io/pipeline_file/yaml.hpp"

namespace skerry::pipeline_file {

inline constexpr std::size_t max_expression_bytes = 65'536;
/// Of brackets, signs and powers.
inline constexpr int max_expression_nesting = 64;

/// A node of an expression's syntax tree.
struct Part {
  enum class Form : std::uint8_t {
    /// A number, True, False or None, with its `text` as YAML would have it.
    literal,
    /// `text` is what stands between the quotes.
    string,
    name,
    list,
    tuple,
    /// `text` is the symbol, or "neg".
    operation,
    /// `text` is the name. The operands are the arguments, of which some may be keywords.
    call,
    keyword,
    field,
    /// The value, and then what stands between the brackets.
    index,
    /// Start, stop and step, which are None where they were left out.
    slice,
    ellipsis,
  };

  Form form = Form::literal;
  std::string text;
  /// Places among the expression's parts.
  std::vector<std::size_t> operands;
  /// Of its name or symbol.
  Position position;
  /// The bytes of the expression that it spans.
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Expression {
  /// A part as it was written, shortened for a message.
  std::string quote(const Part& part) const;

  std::string text;
  /// Each stands after its operands, so the last is the whole.
  std::vector<Part> parts;
};

/// Throws a `ParseError` with the line and the column.
Expression parse_expression(const Item& item);

}
