#pragma once

#include <skerry/error.hpp>
#include <skerry/files.hpp>
#include <span>
#include <string>

namespace skerry::cli {

inline void hide_secrets_of(const std::string& url, std::string& message) {
  if (message.find(url) == std::string::npos) return;
  std::string name = url.substr(0, url.find("://")) + "://***";
  try {
    name = open(url)->info().name;
  } catch (const Error&) {
    // Such a URL has no name as a source. Without a login or a query, it is taken to have no secret either.
    if (url.find_first_of("@?") == std::string::npos || url.starts_with("hf://")) return;
  }
  for (std::size_t at = message.find(url); at != std::string::npos; at = message.find(url, at + name.size()))
    message.replace(at, url.size(), name);
}

/// A message about wrong usage may quote any argument, such as a URL that stands in the wrong place.
inline std::string without_secrets(std::string message, std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    const std::size_t scheme_end = argument.find("://");
    if (scheme_end == std::string_view::npos) continue;
    const std::string url(argument.substr(argument.rfind('=', scheme_end) + 1));
    hide_secrets_of(url, message);
    // It may have been taken for KEY=VALUE.
    const std::size_t equals = url.find('=');
    if (equals != std::string::npos && url.find('@') < equals) hide_secrets_of(url.substr(0, equals), message);
  }
  return message;
}

}  // namespace skerry::cli
