#include "io/sources/orientation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

/// A plane whose rows may run backwards.
struct Rows {
  std::byte* first;
  std::ptrdiff_t stride;

  std::byte* at(int x, int y, int pixel_bytes) const { return first + (y * stride) + (x * pixel_bytes); }
  Rows upside_down(int height) const { return {first + ((height - 1) * stride), -stride}; }
};

using Vector = std::uint8_t __attribute__((vector_size(16)));

/// Takes pixels from `a` and `b` in turns, from their low halves or their high ones.
template <int pixel_bytes, int half, std::size_t... i>
Vector interleave(Vector a, Vector b, std::index_sequence<i...> /*bytes*/) {
  return __builtin_shufflevector(
      a, b, ((half * 8) + (i / pixel_bytes % 2 * 16) + (i / pixel_bytes / 2 * pixel_bytes) + (i % pixel_bytes))...);
}

/// A square of one vector a side. Interleaving its top and bottom halves log2(side) times transposes it.
template <int pixel_bytes>
void transpose_square(Rows from, Rows to) {
  constexpr int side = sizeof(Vector) / pixel_bytes;
  constexpr std::make_index_sequence<sizeof(Vector)> bytes;
  std::array<Vector, side> rows;
#pragma GCC unroll 16
  for (int y = 0; y < side; ++y) std::memcpy(&rows[y], from.at(0, y, 0), sizeof(Vector));
#pragma GCC unroll 4
  for (int done = 1; done < side; done *= 2) {
    std::array<Vector, side> mixed;
#pragma GCC unroll 8
    for (int y = 0; y < side / 2; ++y) {
      mixed[2 * y] = interleave<pixel_bytes, 0>(rows[y], rows[y + (side / 2)], bytes);
      mixed[(2 * y) + 1] = interleave<pixel_bytes, 1>(rows[y], rows[y + (side / 2)], bytes);
    }
    rows = mixed;
  }
#pragma GCC unroll 16
  for (int y = 0; y < side; ++y) std::memcpy(to.at(0, y, 0), &rows[y], sizeof(Vector));
}

template <int pixel_bytes>
void transpose_block(Rows from, Rows to, int width, int height) {
  if constexpr (pixel_bytes == 1 || pixel_bytes == 2 || pixel_bytes == 4) {
    constexpr int side = sizeof(Vector) / pixel_bytes;
    if (width >= side && height >= side) {
      // The last square of each row and column is shifted inwards.
      for (int column = 0; column < width; column += side) {
        for (int row = 0; row < height; row += side) {
          const int x = std::min(column, width - side);
          const int y = std::min(row, height - side);
          transpose_square<pixel_bytes>({from.at(x, y, pixel_bytes), from.stride},
                                        {to.at(y, x, pixel_bytes), to.stride});
        }
      }
      return;
    }
  }
  for (int x = 0; x < width; ++x)
    for (int y = 0; y < height; ++y) std::memcpy(to.at(y, x, pixel_bytes), from.at(x, y, pixel_bytes), pixel_bytes);
}

template <int pixel_bytes>
void transpose(Rows from, Rows to, Size size) {
  // Whole cache lines on both sides.
  constexpr int block = 64;
  for (int x = 0; x < size.width; x += block) {
    for (int y = 0; y < size.height; y += block) {
      transpose_block<pixel_bytes>({from.at(x, y, pixel_bytes), from.stride}, {to.at(y, x, pixel_bytes), to.stride},
                                   std::min(block, size.width - x), std::min(block, size.height - y));
    }
  }
}

template <int pixel_bytes>
void mirror_row(const std::byte* from, std::byte* to, int width) {
  int x = 0;
  if constexpr (pixel_bytes == 1) {
    for (std::uint64_t eight = 0; x + 8 <= width; x += 8) {
      std::memcpy(&eight, from + width - 8 - x, 8);
      eight = __builtin_bswap64(eight);
      std::memcpy(to + x, &eight, 8);
    }
  }
  for (; x < width; ++x) std::memcpy(to + (x * pixel_bytes), from + ((width - 1 - x) * pixel_bytes), pixel_bytes);
}

template <int pixel_bytes>
void reorient_plane(Rows from, Rows to, Size size, Orientation orientation) {
  if (orientation.mirror_y) to = to.upside_down(orientation.transpose ? size.width : size.height);
  if (orientation.transpose)
    return transpose<pixel_bytes>(orientation.mirror_x ? from.upside_down(size.height) : from, to, size);
  for (int y = 0; y < size.height; ++y) {
    if (orientation.mirror_x) {
      mirror_row<pixel_bytes>(from.at(0, y, 0), to.at(0, y, 0), size.width);
    } else {
      std::memcpy(to.at(0, y, 0), from.at(0, y, 0), static_cast<std::size_t>(size.width) * pixel_bytes);
    }
  }
}

}

Orientation Orientation::of_exif(int orientation) {
  const auto among = [&](auto... numbers) { return ((orientation == numbers) || ...); };
  return {.transpose = among(5, 6, 7, 8), .mirror_x = among(2, 3, 6, 7), .mirror_y = among(3, 4, 7, 8)};
}

Orientation Orientation::of_matrix(const std::int32_t* matrix) {
  // The point (p, q) is shown at (a p + c q, b p + d q).
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  if (std::abs(b) > std::abs(a)) return {.transpose = true, .mirror_x = c < 0, .mirror_y = b < 0};
  return {.mirror_x = a < 0, .mirror_y = d < 0};
}

std::array<std::int32_t, 9> Orientation::matrix() const {
  constexpr std::int32_t one = 1 << 16;
  const std::int32_t x = mirror_x ? -one : one;
  const std::int32_t y = mirror_y ? -one : one;
  return transpose ? std::array{0, y, 0, x, 0, 0, 0, 0, 1 << 30} : std::array{x, 0, 0, 0, y, 0, 0, 0, 1 << 30};
}

bool can_reorient(const PixelFormat& format, Size size, Orientation orientation) {
  if (!format.planar() || format.color == Color::i444) return true;
  if (orientation.transpose) std::swap(size.width, size.height);
  if (orientation.mirror_x && size.width % 2 != 0) return false;
  return format.color == Color::i422 ? !orientation.transpose : !orientation.mirror_y || size.height % 2 == 0;
}

Image reoriented(const Image& image, Orientation orientation) {
  if (orientation == Orientation{}) return image;
  const PixelFormat& format = image.format();
  Image result(format, orientation.transpose ? Size{image.height(), image.width()} : image.size());
  static const std::map<std::size_t, void (*)(Rows, Rows, Size, Orientation)> by_pixel_bytes{
      {1, reorient_plane<1>}, {2, reorient_plane<2>}, {3, reorient_plane<3>},   {4, reorient_plane<4>},
      {6, reorient_plane<6>}, {8, reorient_plane<8>}, {12, reorient_plane<12>}, {16, reorient_plane<16>}};
  for (int i = 0; i < format.planes(); ++i) {
    const std::size_t pixel_bytes = size_of(format.dtype) * format.plane_channels(i);
    invariant(by_pixel_bytes.contains(pixel_bytes));
    by_pixel_bytes.at(pixel_bytes)({image.plane(i).data, image.plane(i).stride},
                                   {result.plane(i).data, result.plane(i).stride}, format.plane_size(i, image.size()),
                                   orientation);
  }
  return result;
}

}
