#pragma once

#include <fmt/core.h>

#include <string>

namespace skerry::test {

/// The arguments with which `ffmpeg`, run by a shell, copies a video and tags it as turned. FFmpeg 5 knows only the
/// metadata, and FFmpeg 7 only the option.
inline std::string turned_copy(const std::string& input, int degrees) {
  return fmt::format(
      "$(ffmpeg -v quiet -h full | grep ^-display_rotation >/dev/null && echo -display_rotation {1}) -i {0} "
      "-c copy -metadata:s:v rotate={1}",
      input, degrees);
}

}
