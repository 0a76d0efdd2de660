#pragma once

#include <cstdint>
#include <string>

namespace skerry::io {

/// Where media comes from. A pipe and "-" are files.
struct Location {
  enum class Kind : std::uint8_t { file, url, camera };

  Kind kind = Kind::file;
  std::string address;
};

}
