#pragma once

#include <string>
#include <vector>

#include "io/sources/orientation.hpp"

namespace skerry::io {

/// What stands before EXIF in a JPEG.
inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

/// The orientation in a block of EXIF, with or without that prefix.
Orientation orientation_in_exif(std::string_view exif);
/// A block, without the prefix, that states only this.
std::string exif_of(Orientation orientation);

/// A picture in the index of a JPEG that holds several (MPO).
struct IndexedPicture {
  /// 1 is a preview, 2 one of several views, 3 the main picture, and 0 is not stated.
  int kind = 0;
  /// From the start of the index.
  std::uint32_t offset = 0;
};

std::vector<IndexedPicture> pictures_in_index(std::string_view index);

}
