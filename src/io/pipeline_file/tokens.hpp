// Splits an expression into tokens, and finds where each stands in its file.
#pragma once

#include <string_view>
#include <vector>

#include "io/pipeline_file/yaml.hpp"

namespace skerry::pipeline_file {

struct Token {
  enum class Form : std::uint8_t { number, name, string, symbol, end };

  Form form = Form::end;
  /// A part of the item's text. A string has its quotes.
  std::string_view text;
  Position position;
};

/// The last token is an `end`. Throws a `ParseError` for a character that has no meaning.
std::vector<Token> tokens_of(const Item& item);

}
