#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace skerry::io {

/// The files that an input reads: itself, those within it, or those that it lists or links to.
class InputFiles {
 public:
  explicit InputFiles(std::string input) : input_(std::move(input)) {}

  /// Whether `path` is there already, and is one of them.
  bool include(const std::string& path);

 private:
  std::string input_;
  /// Devices and inodes. They are looked up when they are first needed.
  std::optional<std::set<std::pair<std::uint64_t, std::uint64_t>>> listed_;
};

}
