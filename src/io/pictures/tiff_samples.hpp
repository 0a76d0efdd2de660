#pragma once

#include "io/pictures/tiff_file.hpp"

namespace skerry::io {

/// The first `format.channels` samples of each pixel of the current page, whether it lies in strips or tiles, and in
/// one plane or several. Samples of fewer bits than the format's elements fill their low end.
Image read_tiff_samples(const TiffFile& file, const PixelFormat& format, Size size);

}
