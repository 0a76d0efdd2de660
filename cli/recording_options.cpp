#include "recording_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <skerry/error.hpp>
#include <skerry/files.hpp>

namespace skerry::cli {

double parse_segment(const std::string& text) {
  try {
    if (const double seconds = parse_time(text); seconds > 0) return seconds;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--segment: {}", error.what()));
  }
  throw UsageError("--segment: a file cannot be 0 seconds long; give its length, as in 600, or leave the option out");
}

std::int64_t parse_size(const std::string& text) {
  double bytes = 0;
  const char* const end = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), end, bytes).ptr, end);
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (unit.ends_with('B')) unit.pop_back();
  if (const std::size_t power = std::string_view("KMGT").find(unit[0]); power != std::string_view::npos) {
    const bool is_binary = unit.substr(1) == "I";
    bytes *= std::pow(is_binary ? 1024 : 1000, power + 1);
    unit.erase(0, is_binary ? 2 : 1);
  }
  if (unit.empty() && bytes >= 1 && bytes < 1e18) return std::llround(bytes);
  throw UsageError(fmt::format("--max-disk: '{}' is no size; write bytes, or as in 500M or 20G", text));
}

}
