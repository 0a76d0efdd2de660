#pragma once

#include <string>

#include "io/ffmpeg/file_reader.hpp"

namespace skerry::io {

/// What is wrong with the outline of a regular Matroska or WebM file, or nothing. FFmpeg takes a cut for the end, skips
/// broken clusters, and says so only in its log.
std::string matroska_damage(const FileReader& file);

}  // namespace skerry::io
