#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/target.hpp"
#include "skerry/type.hpp"

namespace skerry::kit {

struct TimingOptions {
  Target target;
  Size size;
  /// Of each figure.
  double seconds = 0;
  /// The script that times PyTorch's calls.
  std::filesystem::path peer;
};

/// Times each chain beside a copy and PyTorch, and gives the report's table.
std::string time_chains(std::span<const std::filesystem::path> files, const TimingOptions& options);

}  // namespace skerry::kit
