// A recursive descent parser, with Python's order of operators.
#include "io/pipeline_file/expression.hpp"

#include <algorithm>
#include <array>

#include "io/pipeline_file/numpy_names.hpp"
#include "io/pipeline_file/parse_error.hpp"
#include "io/pipeline_file/tokens.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

using Form = Part::Form;

constexpr int comparing = 1;

/// How tightly a binary operator binds, or 0 for any other token.
int precedence(const Token& token) {
  static const std::array<std::vector<std::string_view>, 6> levels{
      {{"<", "<=", ">", ">=", "==", "!="}, {"|"}, {"^"}, {"&"}, {"+", "-"}, {"*", "/", "//", "%", "@"}}};
  for (std::size_t level = 0; level < levels.size(); ++level)
    if (std::ranges::count(levels[level], token.text) > 0) return static_cast<int>(level) + comparing;
  return 0;
}

/// As in Python, a backslash before any other letter stays.
std::string unquoted(std::string_view quoted) {
  constexpr std::string_view escapes = R"(nt\'")";
  constexpr std::string_view meanings = "\n\t\\'\"";
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    const std::size_t escape = quoted[i] == '\\' ? escapes.find(quoted[i + 1]) : std::string_view::npos;
    text += escape == std::string_view::npos ? quoted[i] : meanings[escape];
    i += escape != std::string_view::npos;
  }
  return text;
}

class Parser {
 public:
  explicit Parser(const Item& item) : text_(item.text), tokens_(tokens_of(item)) {}

  std::vector<Part> parse() {
    binary();
    if (peek().form != Token::Form::end) unexpected("an operator or the end");
    return std::move(parts_);
  }

 private:
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Token& take() { return tokens_[next_++]; }
  std::size_t offset_of(const Token& token) const { return token.text.data() - text_.data(); }

  bool accept(std::string_view symbol) {
    const bool found = peek().text == symbol;
    next_ += found;
    return found;
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const Token& token = peek();
    if (token.text == "and" || token.text == "or" || token.text == "not")
      refuse_at(token.position, "'{}' is no operator here; write & for and, | for or, and ~ for not", token.text);
    if (token.text == "if") refuse_at(token.position, "'if' is no operator here; write where(condition, a, b)");
    refuse_at(token.position, "expected {}, and found {}", wanted,
              token.form == Token::Form::end ? "the end of the expression" : fmt::format("'{:.60}'", token.text));
  }

  /// Adds a part that begins at `begin`, and ends with the last token taken.
  std::size_t add(Form form, std::string_view text, const Token& at, std::size_t begin,
                  std::vector<std::size_t> operands = {}) {
    const Token& last = tokens_[next_ - 1];
    parts_.push_back({form, std::string(text), std::move(operands), at.position, begin,
                      std::max(begin, offset_of(last) + last.text.size())});
    return parts_.size() - 1;
  }

  std::size_t binary(int weakest = comparing) {
    const std::size_t begin = offset_of(peek());
    std::size_t left = unary();
    while (precedence(peek()) >= weakest) {
      const Token& symbol = take();
      const std::size_t right = binary(precedence(symbol) + 1);
      if (precedence(symbol) == comparing && precedence(peek()) == comparing)
        refuse_at(peek().position, "comparisons cannot be chained; put each in brackets, as in (a < b) & (b < c)");
      left = add(Form::operation, symbol.text, symbol, begin, {left, right});
    }
    return left;
  }

  /// Every nesting passes through here.
  std::size_t unary() {
    const Token& first = peek();
    if (++depth_ > max_expression_nesting)
      refuse_at(first.position, "the expression is nested deeper than the limit of {}; split it into steps",
                max_expression_nesting);
    std::size_t part = 0;
    if (accept("+")) {
      part = unary();
    } else if (accept("-") || accept("~")) {
      const std::size_t operand = unary();
      part = add(Form::operation, first.text == "-" ? "neg" : "~", first, offset_of(first), {operand});
    } else {
      part = postfix();
      if (const Token& symbol = peek(); accept("**")) {
        const std::size_t exponent = unary();
        part = add(Form::operation, "**", symbol, offset_of(first), {part, exponent});
      }
    }
    --depth_;
    return part;
  }

  std::size_t postfix() {
    const std::size_t begin = offset_of(peek());
    std::size_t part = atom();
    for (;;) {
      const Token& symbol = peek();
      if (accept("[")) {
        std::vector<std::size_t> operands = sequence("]", &Parser::subscript);
        if (operands.empty()) refuse_at(symbol.position, "the index is empty; remove the brackets");
        operands.insert(operands.begin(), part);
        part = add(Form::index, "", symbol, begin, std::move(operands));
      } else if (accept(".")) {
        if (peek().form != Token::Form::name) unexpected("the name of an output");
        const Token& name = take();
        if (const std::string_view spelling = in_place_of(name.text); peek().text == "(")
          refuse_at(name.position, "there are no methods or modules; call an op by its name, as in {}",
                    spelling.empty() ? fmt::format("{:.60}(x)", name.text) : std::string(spelling));
        part = add(Form::field, name.text, name, begin, {part});
      } else {
        return part;
      }
    }
  }

  /// Entries with commas between them, and perhaps one after the last.
  std::vector<std::size_t> sequence(std::string_view close, std::size_t (Parser::*entry)()) {
    std::vector<std::size_t> entries;
    while (!accept(close)) {
      entries.push_back((this->*entry)());
      if (!accept(",") && peek().text != close) unexpected(fmt::format("',' or '{}'", close));
    }
    return entries;
  }

  std::size_t value() { return binary(); }

  std::size_t argument() {
    if (peek().form != Token::Form::name || peek(1).text != "=") return value();
    const Token& key = take();
    take();
    const std::size_t given = value();
    return add(Form::keyword, key.text, key, offset_of(key), {given});
  }

  std::size_t subscript() {
    const Token& first = peek();
    if (accept("...")) return add(Form::ellipsis, "", first, offset_of(first));
    const auto bound = [&] {
      const bool left_out = peek().text == ":" || peek().text == "," || peek().text == "]";
      return left_out ? add(Form::literal, "null", first, offset_of(first)) : value();
    };
    const std::size_t start = first.text == ":" ? bound() : value();
    if (!accept(":")) return start;
    const std::size_t stop = bound();
    const std::size_t step = accept(":") ? bound() : add(Form::literal, "null", first, offset_of(first));
    return add(Form::slice, "", first, offset_of(first), {start, stop, step});
  }

  std::size_t word() {
    const Token& name = take();
    const std::size_t begin = offset_of(name);
    if (accept("(")) {
      std::vector<std::size_t> arguments = sequence(")", &Parser::argument);
      return add(Form::call, name.text, name, begin, std::move(arguments));
    }
    if (name.text == "True" || name.text == "False") return add(Form::literal, name.text, name, begin);
    return name.text == "None" ? add(Form::literal, "null", name, begin) : add(Form::name, name.text, name, begin);
  }

  std::size_t atom() {
    const Token& first = peek();
    const std::size_t begin = offset_of(first);
    if (first.form == Token::Form::name && first.text != "not") return word();
    if (first.form == Token::Form::string) return add(Form::string, unquoted(take().text), first, begin);
    if (first.form == Token::Form::number) {
      if (!parse_number(first.text))
        refuse_at(first.position, "'{:.60}' is no number; write one such as 3, 0.5 or 1e-3", first.text);
      return add(Form::literal, take().text, first, begin);
    }
    if (!accept("[") && !accept("(")) unexpected("a name, a number or a bracket");
    const bool round = first.text == "(";
    std::vector<std::size_t> entries = sequence(round ? ")" : "]", &Parser::value);
    if (round && entries.size() == 1 && tokens_[next_ - 2].text != ",") return entries[0];
    return add(round ? Form::tuple : Form::list, "", first, begin, std::move(entries));
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  std::vector<Part> parts_;
};

}

std::string Expression::quote(const Part& part) const {
  constexpr std::size_t longest = 60;
  const std::string_view written = std::string_view(text).substr(part.begin, part.end - part.begin);
  // Long parts differ at their ends, since operators group to the left.
  std::size_t skipped = written.size() > longest ? written.size() - longest : 0;
  while (skipped < written.size() && is_continuation_byte(written[skipped])) ++skipped;
  std::string quoted = fmt::format("`{}{}`", skipped > 0 ? "... " : "", written.substr(skipped));
  std::ranges::replace(quoted, '\n', ' ');
  return quoted;
}

Expression parse_expression(const Item& item) {
  if (!item.is_scalar())
    refuse_at(item.line, "'expr' takes a text, not {}; put the expression in quotes", describe(item));
  if (item.text.size() > max_expression_bytes)
    refuse_at(item.line, "the expression is longer than the limit of {} bytes; split it into steps",
              max_expression_bytes);
  return {item.text, Parser(item).parse()};
}

}
