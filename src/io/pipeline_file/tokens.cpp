#include "io/pipeline_file/tokens.hpp"

#include <algorithm>
#include <array>

#include "io/pipeline_file/parse_error.hpp"

namespace skerry::pipeline_file {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || !is_ascii(c); }

/// YAML folds lines and takes out quotes, so the characters of a value are looked up, in order, in what was written.
class Locator {
 public:
  explicit Locator(const Item& item) : value_(item.text), line_(item.line) {
    if (!item.excerpt) return;
    written_ = {item.excerpt->text, item.excerpt->start};
    written_.position.line += item.line;
  }

  /// Offsets must not decrease from call to call.
  Position at(std::size_t offset) {
    if (written_.text.empty()) return {line_, static_cast<int>(offset) + 1};
    for (; passed_ < offset; ++passed_)
      if (find(value_[passed_])) written_.advance();
    if (offset < value_.size()) find(value_[offset]);
    return written_.position;
  }

 private:
  bool find(char c) {
    if (is_space(c)) return false;
    while (!written_.done() && written_.text[written_.offset] != c) written_.advance();
    return !written_.done();
  }

  std::string_view value_;
  int line_;
  TextCursor written_;
  std::size_t passed_ = 0;
};

std::size_t length_while(std::string_view text, bool (*belongs)(char)) {
  return std::ranges::find_if_not(text, belongs) - text.begin();
}

/// It takes letters too, so that "2x" is one wrong number.
std::size_t number_length(std::string_view text) {
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const char before = text[length - 1];
    const bool exponent_sign = (c == '-' || c == '+') && (before == 'e' || before == 'E') && !text.starts_with("0x");
    if (!is_digit(c) && !is_letter(c) && c != '.' && !exponent_sign) break;
  }
  return length;
}

/// Text that is pasted from a web page or a word processor brings these along.
void refuse_lookalikes(std::string_view word, Position position) {
  constexpr std::array<std::pair<std::string_view, const char*>, 8> lookalikes{{{"\u00a0", "a plain space"},
                                                                                {"\u2212", "-"},
                                                                                {"\u2013", "-"},
                                                                                {"\u00d7", "*"},
                                                                                {"\u2026", "..."},
                                                                                {"\u2018", "'"},
                                                                                {"\u2019", "'"},
                                                                                {"\u201c", "\""}}};
  for (const auto& [wrong, right] : lookalikes)
    if (word.find(wrong) != std::string_view::npos)
      refuse_at(position, "'{}' has no meaning in an expression; replace it with {}", wrong, right);
}

bool ends_a_value(const Token& token) {
  return token.form == Token::Form::name || token.text == ")" || token.text == "]";
}

Token next_token(std::string_view rest, Position position, const std::vector<Token>& earlier) {
  const auto token = [&](Token::Form form, std::size_t length) {
    return Token{form, rest.substr(0, length), position};
  };
  const char first = rest[0];
  // The name of an output may start with a digit, as in "channels.0".
  if (is_letter(first) || (is_digit(first) && !earlier.empty() && earlier.back().text == ".")) {
    const Token name = token(Token::Form::name, length_while(rest, [](char c) { return is_letter(c) || is_digit(c); }));
    refuse_lookalikes(name.text, position);
    return name;
  }
  const bool fraction =
      first == '.' && rest.size() > 1 && is_digit(rest[1]) && (earlier.empty() || !ends_a_value(earlier.back()));
  if (is_digit(first) || fraction) return token(Token::Form::number, number_length(rest));
  if (first == '"' || first == '\'') {
    std::size_t close = 1;
    while (close < rest.size() && rest[close] != first) close += rest[close] == '\\' ? 2 : 1;
    if (close >= rest.size()) refuse_at(position, "this text has no end; close it with {}", first);
    return token(Token::Form::string, close + 1);
  }
  for (const std::string_view symbol : {"...", "**", "//", "<=", ">=", "==", "!="})
    if (rest.starts_with(symbol)) return token(Token::Form::symbol, symbol.size());
  if (std::string_view("+-*/%@<>&|^~()[],:.=").find(first) != std::string_view::npos)
    return token(Token::Form::symbol, 1);
  if (first == '!') refuse_at(position, "'!' has no meaning in an expression; write ~ for not");
  refuse_at(position, "{} has no meaning in an expression; remove it",
            first > ' ' && first < 0x7f ? fmt::format("'{}'", first) : fmt::format("the character {}", int{first}));
}

}

std::vector<Token> tokens_of(const Item& item) {
  const std::string_view text = item.text;
  Locator locator(item);
  std::vector<Token> tokens;
  std::size_t end = 0;
  for (std::size_t offset = length_while(text, is_space); offset < text.size();
       offset = end + length_while(text.substr(end), is_space)) {
    tokens.push_back(next_token(text.substr(offset), locator.at(offset), tokens));
    end = offset + tokens.back().text.size();
  }
  tokens.push_back({Token::Form::end, text.substr(end, 0), locator.at(end)});
  return tokens;
}

}
