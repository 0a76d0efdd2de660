#include "io/sources/url.hpp"

#include <algorithm>
#include <cctype>

#include "io/paths.hpp"

namespace skerry::io {
namespace {

constexpr std::string_view stars = "***";
constexpr auto none = std::string::npos;

void hide_login(std::string& text, std::size_t authority) {
  const std::size_t colon = text.find_first_of(":/", authority);
  // People leave slashes and @ in passwords unescaped, so the last @ is the one that counts.
  const std::size_t at = text.rfind('@');
  if (colon == none || text[colon] != ':' || at == none || at < colon || text[authority] == '[') return;
  const std::size_t after_digits = text.find_first_not_of("0123456789", colon + 1);
  const bool is_port = after_digits > colon + 1 && text[after_digits] == '/';
  if (!is_port) text.replace(colon + 1, at - colon - 1, stars);
}

void hide_parameters(std::string& text, std::size_t from) {
  for (const std::string_view key :
       {"password=", "passwd=", "passphrase=", "pass=", "pwd=", "token=", "secret=", "signature=", "key="}) {
    for (std::size_t at = lower_case(text).find(key, from); at != none; at = lower_case(text).find(key, at)) {
      at += key.size();
      text.replace(at, text.find('&', at) - at, stars);
    }
  }
}

}

std::string scheme_of(std::string_view input) {
  const std::size_t end = input.find("://");
  if (end == none) return {};
  const std::string_view scheme = input.substr(0, end);
  return std::ranges::all_of(scheme, [](unsigned char c) { return std::isalnum(c) || c == '+' || c == '-'; })
             ? lower_case(scheme)
             : "";
}

std::string without_passwords(std::string text) {
  const std::size_t start = text.find("://");
  if (start == none) return text;
  hide_login(text, start + 3);
  hide_parameters(text, start);
  return text;
}

}
