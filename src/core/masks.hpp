#pragma once

#include <algorithm>
#include <cmath>

#include "skerry/region.hpp"

namespace skerry {

/// As `Transform::operator()`, but inline, for loops over pixels.
inline Point mapped(const Transform& map, double x, double y) {
  const auto& m = map.m;
  const double scale = 1 / ((m[6] * x) + (m[7] * y) + m[8]);
  return {static_cast<float>(((m[0] * x) + (m[1] * y) + m[2]) * scale),
          static_cast<float>(((m[3] * x) + (m[4] * y) + m[5]) * scale)};
}

/// The columns or rows, from `first` to before `end`, whose centres lie between two places and within `side`.
struct PixelSpan {
  PixelSpan(float low, float high, int side) : first(at(low, side)), end(at(high, side)) {}
  static int at(float place, int side) {
    return static_cast<int>(std::fmin(std::fmax(std::ceil(place - 0.5F), 0), side));
  }

  int first;
  int end;
};

/// Gives a region a mask with about one cell for each pixel of the frame. `covers` takes a place in the frame.
/// For an upright region inside the frame, `MaskReader` gives back its answer at each pixel's centre exactly.
template <class Covers>
void paint_mask(Region& region, Size frame, const Covers& covers) {
  const Box box = region.box();
  const PixelSpan columns(box.x1, box.x2, frame.width);
  const PixelSpan rows(box.y1, box.y2, frame.height);
  Size size{columns.end - columns.first, rows.end - rows.first};
  Transform to_frame{{1, 0, 1.0 * columns.first, 0, 1, 1.0 * rows.first, 0, 0, 1}};
  const bool upright = region.map.axis_aligned() && region.map.m[0] > 0 && region.map.m[4] > 0;
  const bool inside = box.x1 > -0.5F && box.y1 > -0.5F && box.x2 < frame.width + 0.5 && box.y2 < frame.height + 0.5;
  if (!upright || !inside || size.width == 0 || size.height == 0) {
    const auto cells = [&](float side) { return 1 + static_cast<int>(std::fmin(side, frame.width + frame.height)); };
    size = {cells(region.width()), cells(region.height())};
    to_frame = region.map * Transform{{1.0 / size.width, 0, 0, 0, 1.0 / size.height, 0, 0, 0, 1}};
  }
  const Image mask(PixelFormat::of(Color::gray), size);
  for (int y = 0; y < size.height; ++y) {
    std::uint8_t* row = mask.row(y);
    for (int x = 0; x < size.width; ++x) row[x] = covers(mapped(to_frame, x + 0.5, y + 0.5)) ? 255 : 0;
  }
  region.mask = mask;
  region.frame_size = frame;
}

/// Tells whether a region's mask is at least half full at a place in the frame.
class MaskReader {
 public:
  MaskReader(const Region& region, const Image& mask)
      : mask_(as_bytes(mask)),
        to_cells_(Transform{{1.0 * mask.width(), 0, 0, 0, 1.0 * mask.height(), 0, 0, 0, 1}} * region.map.inverse()) {}

  bool operator()(Point place) const {
    // Rounding must not push a place on the region's first edge out of it.
    constexpr float slack = 1e-4F;
    const Point cell = mapped(to_cells_, place.x, place.y);
    const bool inside =
        cell.x > -slack && cell.y > -slack && cell.x < mask_.width() + slack && cell.y < mask_.height() + slack;
    return inside &&
           mask_.row(std::min(static_cast<int>(cell.y),
                              mask_.height() - 1))[std::min(static_cast<int>(cell.x), mask_.width() - 1)] >= 128;
  }

 private:
  static Image as_bytes(const Image& mask) {
    const PixelFormat gray = PixelFormat::of(Color::gray);
    if (mask.format() == gray) return mask;
    const std::vector<double> numbers = mask.tensor().numbers();
    const double half = mask.format().dtype == DType::u8 ? 128 : mask.format().dtype == DType::u16 ? 32768 : 0.5;
    const std::size_t channels = mask.format().plane_channels(0);
    Image bytes(gray, mask.size());
    for (std::size_t i = 0; i < numbers.size() / channels; ++i)
      bytes.row(0)[i] = numbers[i * channels] >= half ? 255 : 0;
    return bytes;
  }

  Image mask_;
  Transform to_cells_;
};

}
