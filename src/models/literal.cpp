#include "models/literal.hpp"

#include <charconv>

#include "core/fail.hpp"

namespace skerry {
namespace {

using pipeline_file::Item;

/// The number of an escape such as \u00e9 at the start of the text, or 0.
unsigned code_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) std::from_chars(text.data() + 2, text.data() + 6, unit, 16);
  return unit;
}

/// YAML has Python's and JSON's escapes only within double quotes, and lacks two of them: \' and surrogate pairs.
/// It has no tuples either, and needs a space after a colon.
std::string as_yaml(std::string_view text) {
  std::string yaml;
  char quote = 0;
  while (!text.empty()) {
    std::size_t taken = 1;
    const char letter = text.front();
    if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
      yaml += '"';
    } else if (const unsigned high = code_unit(text); quote != 0 && high >> 10 == 0x36) {
      yaml += fmt::format("\\U{:08x}", 0x10000 + ((high & 0x3ff) << 10) + (code_unit(text.substr(6)) & 0x3ff));
      taken = 12;
    } else if (quote != 0 && letter == '\\') {
      yaml += text.starts_with("\\'") ? "'" : text.substr(0, 2);
      taken = 2;
    } else if (quote == 0 && (letter == '(' || letter == ')')) {
      yaml += letter == '(' ? '[' : ']';
    } else if (quote == 0 && letter == ':') {
      yaml += ": ";
    } else {
      yaml += letter == '"' ? "\\\"" : text.substr(0, 1);
    }
    text.remove_prefix(std::min(taken, text.size()));
  }
  return yaml;
}

std::optional<Item> parsed(const std::string& yaml) {
  try {
    return pipeline_file::parse_yaml(yaml);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string scalar_literal(const std::string& text, bool quoted) {
  if (!quoted && (text == "true" || text == "True")) return "True";
  if (!quoted && (text == "false" || text == "False")) return "False";
  if (!quoted && (text == "null" || text == "None")) return "None";
  if (!quoted && !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos) return text;
  std::string literal = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') literal += '\\';
    literal +=
        static_cast<unsigned char>(letter) < ' ' ? fmt::format("\\x{:02x}", int{letter}) : std::string(1, letter);
  }
  return literal + "'";
}

}  // namespace

std::optional<Item> parse_literal(const std::string& text) {
  // After blanks and a byte order mark.
  const std::size_t start = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (start != std::string::npos && (text[start] == '{' || text[start] == '['))
    if (std::optional<Item> item = parsed(as_yaml(std::string_view(text).substr(start)))) return item;
  return parsed(text);
}

std::string python_literal(const Item& item) {
  if (item.is_scalar()) return scalar_literal(item.text, item.quoted);
  std::string entries;
  for (const Item& entry : item.items)
    entries += (entries.empty() ? "" : ", ") + (item.is_map() ? scalar_literal(entry.key, false) + ": " : "") +
               python_literal(entry);
  return item.is_map() ? "{" + entries + "}" : "[" + entries + "]";
}

}  // namespace skerry
