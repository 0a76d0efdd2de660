#pragma once

#include <string>

#include "io/sources/orientation.hpp"

namespace skerry::io {

/// What a saved picture says of how it is shown.
struct PictureTags {
  /// It is left out unless it describes the picture's channels.
  std::string_view icc_profile;
  Orientation orientation;
};

/// From gray, BGR or RGB, with or without alpha, in 8 or 16 bits.
std::string encode_png(const Image& picture, const PictureTags& tags);
/// From 8-bit gray or BGR.
std::string encode_jpeg(const Image& picture, const PictureTags& tags, int quality, bool full_chroma);

}
