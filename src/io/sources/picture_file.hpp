#pragma once

#include <optional>
#include <string_view>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/sources/orientation.hpp"

// What FFmpeg passes over in the bytes of a picture file.
namespace skerry::io {

/// The orientation that a whole PNG or TIFF file states, or the start of an AVIF file.
std::optional<Orientation> orientation_in_file(std::string_view file);

/// Throws for a picture that FFmpeg would give with wrong pixels, or call damaged.
void check_decodable(AVCodecID codec, std::string_view file);

/// The size of a JPEG that can be decoded at a smaller one: of 8 bits, lossy, and gray or with the usual chroma.
std::optional<Size> size_of_plain_jpeg(std::string_view file);

/// Whether it is a TIFF or a JPEG 2000 whose YUV uses all levels.
bool states_full_range(std::string_view file);

}
