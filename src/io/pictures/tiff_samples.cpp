#include "io/pictures/tiff_samples.hpp"

#include <algorithm>
#include <cstring>

#include "core/buffer_pool.hpp"
#include "io/pictures/canvas.hpp"

namespace skerry::io {
namespace {

/// How the samples lie in a strip or a tile, once it is decoded.
struct Block {
  const std::uint8_t* data;
  std::int64_t stride;
  int bits;
  int samples_per_pixel;
};

/// Samples that fill no whole bytes are packed from the highest bit.
std::uint16_t packed_sample(const std::uint8_t* row, std::int64_t index, int bits) {
  const std::int64_t end = (index + 1) * bits;
  std::uint32_t window = 0;
  for (std::int64_t byte = index * bits / 8; byte * 8 < end; ++byte) window = (window << 8U) | row[byte];
  return (window >> ((8 - (end % 8)) % 8)) & ((1U << bits) - 1);
}

/// Into the channels from `first` on, as far as the block and the target have them.
template <class T>
void unpack(const Block& block, const Image& target, int first) {
  const int channels = target.format().channels;
  const int count = std::min(block.samples_per_pixel, channels - first);
  const bool whole = block.bits == 8 * sizeof(T);
  for (int y = 0; y < target.height(); ++y) {
    const std::uint8_t* from = block.data + (y * block.stride);
    T* to = target.row<T>(y) + first;
    if (whole && block.samples_per_pixel == channels) {
      std::memcpy(to, from, sizeof(T) * channels * target.width());
      continue;
    }
    for (std::int64_t x = 0; x < target.width(); ++x) {
      for (int c = 0; c < count; ++c) {
        const std::int64_t index = (x * block.samples_per_pixel) + c;
        to[(x * channels) + c] =
            whole ? reinterpret_cast<const T*>(from)[index] : packed_sample(from, index, block.bits);
      }
    }
  }
}

auto unpacker_for(DType dtype) {
  const std::size_t bytes = size_of(dtype);
  if (bytes <= 2) return bytes == 1 ? unpack<std::uint8_t> : unpack<std::uint16_t>;
  return bytes == 4 ? unpack<std::uint32_t> : unpack<std::uint64_t>;
}

}

Image read_tiff_samples(const TiffFile& file, const PixelFormat& format, Size size) {
  TIFF* tiff = file.get();
  const bool tiled = LIBTIFF(TIFFIsTiled)(tiff) != 0;
  const bool planar = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const Size step =
      tiled ? checked_size(file.field<std::uint32_t>(TIFFTAG_TILEWIDTH), file.field<std::uint32_t>(TIFFTAG_TILELENGTH))
            : checked_size(size.width,
                           std::min<std::uint32_t>(file.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), size.height));
  // Tiles of the usual sizes may well be larger than a small picture. Others would only take memory.
  constexpr std::int64_t usual_tile = 4096 * std::int64_t{4096};
  if (std::int64_t{step.width} * step.height > std::max(usual_tile, 4 * std::int64_t{size.width} * size.height))
    fail_damaged(
        fmt::format("it is {}x{}, and claims tiles of {}x{}", size.width, size.height, step.width, step.height));
  const int bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int samples = planar ? 1 : file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const auto row_bytes = [&](std::int64_t width) { return ((width * samples * bits) + 7) / 8; };
  const std::int64_t stride = row_bytes(step.width);
  const std::shared_ptr<std::byte> buffer = allocate(stride * step.height);
  const Block block{reinterpret_cast<const std::uint8_t*>(buffer.get()), stride, bits, samples};
  const auto decode = tiled ? LIBTIFF(TIFFReadEncodedTile) : LIBTIFF(TIFFReadEncodedStrip);

  Image image(format, size);
  std::uint32_t number = 0;
  for (int plane = 0; plane < (planar ? format.channels : 1); ++plane) {
    for (int y = 0; y < size.height; y += step.height) {
      for (int x = 0; x < size.width; x += step.width, ++number) {
        const Size part{std::min(step.width, size.width - x), std::min(step.height, size.height - y)};
        const std::int64_t bytes = stride * (tiled ? step.height : part.height);
        // GDAL leaves out the blocks that hold only zeros.
        const bool stored = LIBTIFF(TIFFGetStrileOffset)(tiff, number) != 0;
        for (int row = 0; !stored && row < part.height; ++row)
          std::memset(buffer.get() + (row * stride), 0, row_bytes(part.width));
        file.check(stored ? decode(tiff, number, buffer.get(), bytes) == bytes
                          : LIBTIFF(TIFFGetStrileByteCount)(tiff, number) == 0);
        unpacker_for(format.dtype)(block, part_of(image, x, y, part), plane);
      }
    }
  }
  return image;
}

}
