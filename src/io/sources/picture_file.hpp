#pragma once

#include <optional>
#include <string_view>

#include "io/sources/turn.hpp"

// What FFmpeg passes over in the bytes of a picture file.
namespace skerry::io {

/// The turn that a whole PNG or TIFF file states, or the start of an AVIF file.
std::optional<Turn> turn_in_file(std::string_view file);

/// Throws for a TIFF or WebP file that FFmpeg would give as black, or call damaged.
void check_decodable(std::string_view file);

}
