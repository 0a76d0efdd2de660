// Converts the colour models and samples that pipelines do not take, as Pillow does.
#pragma once

#include "skerry/image.hpp"

namespace skerry::io {

/// From four channels of `u8` or `u16`. If `inverted`, as in a JPEG, 0 is full ink.
Image bgr_of_cmyk(const Image& cmyk, bool inverted);
/// From three channels of `u8`, with a and b signed, as in a TIFF.
Image rgb_of_lab(const Image& lab);
/// In place, on `u8` or `u16` with alpha last.
void divide_by_alpha(const Image& premultiplied);
/// In place: scales samples of so many bits to fill their `u16`.
void widen_to_16_bits(const Image& image, int bits);
/// As `f32`, from elements that ops do not take.
Image as_floats(const Image& image);

}
