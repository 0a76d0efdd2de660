// Transposes the part of `in` that `out` covers. Compiled kernels call this by name, those in stored bundles too: so
// neither its name nor its meaning may change.
//
// Each 16-byte half of a register holds N pixels of a source row, with N = 16 for bytes and 4 for floats. The low
// halves of N registers take N rows, and the high halves the next N. Interleaving register k with register k + N/2,
// log2(N) times over, leaves one source column of 2N pixels in each. Pixels of 3 or 6 bytes are widened to 4 or 8
// meanwhile.

#ifdef __x86_64__

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "rows.hpp"

// NOLINTBEGIN(portability-simd-intrinsics)
namespace skerry {
namespace {

/// Source pixels, and where their first goes.
struct Block {
  const std::uint8_t* from;
  std::ptrdiff_t from_stride;
  std::uint8_t* to;
  std::ptrdiff_t to_stride;
  int rows;
  int columns;
};

template <int Bytes>
[[gnu::target("avx2")]] void interleave(__m256i a, __m256i b, __m256i& low, __m256i& high) {
  if constexpr (Bytes == 1) {
    low = _mm256_unpacklo_epi8(a, b);
    high = _mm256_unpackhi_epi8(a, b);
  } else if constexpr (Bytes == 2) {
    low = _mm256_unpacklo_epi16(a, b);
    high = _mm256_unpackhi_epi16(a, b);
  } else if constexpr (Bytes == 4) {
    low = _mm256_unpacklo_epi32(a, b);
    high = _mm256_unpackhi_epi32(a, b);
  } else {
    low = _mm256_unpacklo_epi64(a, b);
    high = _mm256_unpackhi_epi64(a, b);
  }
}

/// The shuffle that spaces pixels `To` bytes apart, which were `From` apart.
template <int From, int To>
[[gnu::target("avx2")]] __m256i respacing() {
  static constexpr auto order = [] {
    std::array<std::uint8_t, 32> bytes{};
    for (int i = 0; i < 32; ++i) bytes[i] = ((i % 16 / To * From) + (i % 16 % To)) % 16;
    return bytes;
  }();
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(order.data()));
}

template <int Bytes>
struct Tile {
  static constexpr int widened = std::bit_ceil(unsigned{Bytes});
  static constexpr int columns = 16 / widened;
  static constexpr int rows = 2 * columns;
  /// How many more source columns its loads touch.
  static constexpr int spare = ((16 + Bytes - 1) / Bytes) - columns;

  [[gnu::target("avx2"), gnu::always_inline]] static void transpose(const std::uint8_t* from,
                                                                    std::ptrdiff_t from_stride, std::uint8_t* to,
                                                                    std::ptrdiff_t to_stride) {
    // NOLINTBEGIN(*-avoid-c-arrays): a template argument would lose the vector type's attributes.
    __m256i lines[columns];
    __m256i mixed[columns];
    // NOLINTEND(*-avoid-c-arrays)
#pragma GCC unroll 16
    for (int k = 0; k < columns; ++k) {
      lines[k] = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + ((k + columns) * from_stride)),
                                     reinterpret_cast<const __m128i*>(from + (k * from_stride)));
      if constexpr (widened != Bytes) lines[k] = _mm256_shuffle_epi8(lines[k], respacing<Bytes, widened>());
    }
#pragma GCC unroll 4
    for (int done = 1; done < columns; done *= 2) {
#pragma GCC unroll 8
      for (int k = 0; k < columns / 2; ++k)
        interleave<widened>(lines[k], lines[k + (columns / 2)], mixed[2 * k], mixed[(2 * k) + 1]);
#pragma GCC unroll 16
      for (int k = 0; k < columns; ++k) lines[k] = mixed[k];
    }
#pragma GCC unroll 16
    for (int k = 0; k < columns; ++k) store(lines[k], to + (k * to_stride));
  }

  [[gnu::target("avx2"), gnu::always_inline]] static void store(__m256i line, std::uint8_t* to) {
    if constexpr (widened == Bytes) return _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), line);
    if constexpr (Bytes < 12) line = _mm256_shuffle_epi8(line, respacing<widened, Bytes>());
    line = _mm256_permutevar8x32_epi32(line, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_castsi256_si128(line));
    _mm_storel_epi64(reinterpret_cast<__m128i*>(to + 16), _mm256_extracti128_si256(line, 1));
  }
};

/// The last tile in each direction overlaps the one before it.
template <int Bytes>
[[gnu::target("avx2")]] void transpose_by_tiles(const Block block) {
  using Tile = Tile<Bytes>;
  // A panel's rows of the result stay in the first-level cache while they grow.
  constexpr int panel = std::max(64, 192 / Bytes / Tile::columns * Tile::columns);
  constexpr int rows_ahead = 32;
  const auto [from, from_stride, to, to_stride, rows, columns] = block;
  for (int left = 0; left < columns; left += panel) {
    const int right = std::min(left + panel, columns);
    for (int top = 0; top < rows; top += Tile::rows) {
      const int y = std::min(top, rows - Tile::rows);
      // The hardware prefetcher does not follow a walk down a column.
      for (int row = y + rows_ahead; row < y + rows_ahead + Tile::rows; ++row)
        for (int byte = left * Bytes; byte < (right * Bytes) + 63; byte += 64)
          __builtin_prefetch(from + (row * from_stride) + byte, 0, 2);
      for (int first = left; first < right; first += Tile::columns) {
        const std::ptrdiff_t x = std::min(first, columns - Tile::columns);
        Tile::transpose(from + (y * from_stride) + (x * Bytes), from_stride,
                        to + (x * to_stride) + (std::ptrdiff_t{y} * Bytes), to_stride);
      }
    }
  }
}

/// `readable` counts the columns that the source has from the block's first on.
template <int Bytes>
void transpose(const Block& block, int readable) {
  Block tiled = block;
  tiled.columns = std::min(block.columns, readable - Tile<Bytes>::spare);
  if (tiled.columns >= Tile<Bytes>::columns && tiled.rows >= Tile<Bytes>::rows)
    transpose_by_tiles<Bytes>(tiled);
  else
    tiled.columns = 0;
  for (std::ptrdiff_t x = tiled.columns; x < block.columns; ++x)
    for (std::ptrdiff_t y = 0; y < block.rows; ++y)
      std::memcpy(block.to + (x * block.to_stride) + (y * Bytes), block.from + (y * block.from_stride) + (x * Bytes),
                  Bytes);
}

template <int... Sizes>
void transpose_any(const Block& block, int readable, int bytes) {
  ((bytes == Sizes ? transpose<Sizes>(block, readable) : void()), ...);
}

}  // namespace
}  // namespace skerry
// NOLINTEND(portability-simd-intrinsics)

/// Both buffers are by element and row, and a pixel has `channels` elements of 1, 2 or 4 bytes.
extern "C" [[gnu::visibility("default")]] int skerry_transpose_avx2(const halide_buffer_t* in, int channels,
                                                                    halide_buffer_t* out) {
  using namespace skerry;
  const auto first_pixel = [&](const halide_buffer_t& of) {
    return (std::max(of.dim[0].min, 0) + channels - 1) / channels;
  };
  const auto end_pixel = [&](const halide_buffer_t& of) { return end_of(of.dim[0]) / channels; };
  const int left = std::max(first_pixel(*in), out->dim[1].min);
  const int top = std::max(first_pixel(*out), in->dim[1].min);
  const std::ptrdiff_t bytes = std::ptrdiff_t{channels} * in->type.bytes();
  const Block block{.from = row_of(*in, top) + (left * bytes),
                    .from_stride = stride_of(*in),
                    .to = row_of(*out, left) + (top * bytes),
                    .to_stride = stride_of(*out),
                    .rows = std::min(end_pixel(*out), end_of(in->dim[1])) - top,
                    .columns = std::min(end_pixel(*in), end_of(out->dim[1])) - left};
  transpose_any<1, 2, 3, 4, 6, 8, 12, 16>(block, end_pixel(*in) - left, static_cast<int>(bytes));
  return 0;
}

#endif
