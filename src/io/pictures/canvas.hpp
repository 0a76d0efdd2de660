// An animation's frames are patches, which are laid one after another on a canvas.
#pragma once

#include "skerry/image.hpp"

namespace skerry::io {

/// A view of a part of a packed image, which must lie within it.
Image part_of(const Image& image, int x, int y, Size size);
/// Sets each pixel to these bytes.
void fill(const Image& image, const void* pixel);
/// Lays a patch of `u8` or `u16`, with alpha last, over an image of the same type.
void lay_over(const Image& patch, const Image& ground);

}
