#pragma once

#include <cstdint>
#include <string>

namespace skerry::io {

/// Where media comes from. A pipe and "-" are files, and `sdp` is a file that describes an RTP stream.
struct Location {
  enum class Kind : std::uint8_t { file, url, camera, sdp };

  Kind kind = Kind::file;
  std::string address;
  /// For how long an HTTP request after the first is tried again.
  double retry_seconds = 0;
  /// As in `OpenOptions`.
  bool remote_only = false;
};

}
