#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/target.hpp"

namespace skerry::kit {

struct Checked {
  int samples = 0;
  /// A line for each case that failed.
  std::vector<std::string> failures;
};

/// Runs each case's samples on the device, several cases at once, and compares them with the reference's results.
Checked check_cases(std::span<const std::filesystem::path> files, const Target& target);

}  // namespace skerry::kit
