#pragma once

#include <skerry/error.hpp>
#include <skerry/files.hpp>
#include <span>
#include <string>

namespace skerry::cli {

/// A message about wrong usage may quote any argument, such as a URL that stands in the wrong place.
inline std::string without_secrets(std::string message, std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    const std::size_t scheme_end = argument.find("://");
    if (scheme_end == std::string_view::npos) continue;
    const std::string url(argument.substr(argument.rfind('=', scheme_end) + 1));
    if (message.find(url) == std::string::npos) continue;
    std::string name = url.substr(0, url.find("://")) + "://***";
    try {
      name = open(url)->info().name;
    } catch (const Error&) {
      // Such a URL has no name as a source. Without a login or a query, it is taken to have no secret either.
      if (url.find_first_of("@?") == std::string::npos || url.starts_with("hf://")) continue;
    }
    for (std::size_t at = message.find(url); at != std::string::npos; at = message.find(url, at + name.size()))
      message.replace(at, url.size(), name);
  }
  return message;
}

}  // namespace skerry::cli
