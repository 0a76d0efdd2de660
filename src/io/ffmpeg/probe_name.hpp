#pragma once

#include <string>

namespace skerry::io {

/// A file's name for FFmpeg to guess its format by. It has only the extension, and not one with "%d" or "*", which
/// FFmpeg would take for a pattern.
inline std::string probe_name(const std::string& extension) {
  return extension.find_first_of("%*?[]{}") == std::string::npos ? "x" + extension : "x";
}

}
