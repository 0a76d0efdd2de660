#pragma once

#include <unistd.h>

#include <filesystem>
#include <random>
#include <string>

#include "core/fail.hpp"

namespace skerry::io {

/// A file that is written under a temporary name, and gets its own only when it is whole.
class Replacement {
 public:
  explicit Replacement(std::string path)
      : path_(std::move(path)), temporary_(fmt::format("{}.{:x}.part", path_, std::random_device()())) {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { unlink(temporary_.c_str()); }

  const std::string& temporary() const { return temporary_; }
  void commit() const {
    std::error_code error;
    std::filesystem::rename(temporary_, path_, error);
    if (error) fail("cannot write '{}': {}", path_, error.message());
  }

 private:
  std::string path_;
  std::string temporary_;
};

}  // namespace skerry::io
