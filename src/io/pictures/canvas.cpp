#include "io/pictures/canvas.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace skerry::io {
namespace {

std::size_t pixel_bytes(const Image& image) { return size_of(image.format().dtype) * image.format().channels; }

template <class T>
void blend(const Image& patch, const Image& ground) {
  constexpr std::uint64_t most = std::numeric_limits<T>::max();
  const int last = patch.format().channels - 1;
  for (int y = 0; y < patch.height(); ++y) {
    const T* top = patch.row<T>(y);
    T* bottom = ground.row<T>(y);
    for (int x = 0; x < patch.width(); ++x, top += last + 1, bottom += last + 1) {
      if (top[last] == most) std::copy_n(top, last + 1, bottom);
      if (top[last] == most || top[last] == 0) continue;
      const std::uint64_t above = top[last] * most;
      const std::uint64_t below = bottom[last] * (most - top[last]);
      const std::uint64_t both = above + below;
      for (int c = 0; c < last; ++c) bottom[c] = ((top[c] * above) + (bottom[c] * below) + (both / 2)) / both;
      bottom[last] = (both + (most / 2)) / most;
    }
  }
}

}

Image part_of(const Image& image, int x, int y, Size size) {
  return Image::view(image.format(), size, image.row(y) + (x * pixel_bytes(image)), image.plane().stride,
                     image.owner());
}

void fill(const Image& image, const void* pixel) {
  const std::size_t bytes = pixel_bytes(image);
  for (int x = 0; x < image.width(); ++x) std::memcpy(image.row(0) + (x * bytes), pixel, bytes);
  for (int y = 1; y < image.height(); ++y) std::memcpy(image.row(y), image.row(0), image.width() * bytes);
}

void lay_over(const Image& patch, const Image& ground) {
  (patch.format().dtype == DType::u8 ? blend<std::uint8_t> : blend<std::uint16_t>)(patch, ground);
}

}
