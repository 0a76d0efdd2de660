#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace skerry::io {

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

/// ".jpg" for "photos/A.JPG", or nothing.
inline std::string extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot != std::string_view::npos && path[dot] == '.' ? lower_case(path.substr(dot)) : "";
}

/// A regular file or a link to one. What cannot be reached is none.
inline bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

/// Runs `action`, and puts the name of the file before the message of any `Error`.
template <class Action>
auto naming(std::string_view file, const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    rethrow_within(file);
  }
}

}
