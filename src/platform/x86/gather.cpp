// The middle loop of compile/gather.hpp. Compiled kernels call this by name, those in stored bundles too: so neither
// its name nor its meaning may change.
//
// It fills registers from loads of 8 or 16 bytes. That is twice as fast as moving words one by one, and faster than the
// gather instructions, which some processors run in microcode.

#ifdef __x86_64__

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "rows.hpp"

// NOLINTBEGIN(portability-simd-intrinsics)
namespace skerry {
namespace {

constexpr int lanes = 8;
constexpr int load_bytes = 8;

/// What is taken for each start.
struct Runs {
  const std::uint8_t* plane;
  std::ptrdiff_t stride;
  /// The plane's, to the end of its last row.
  std::ptrdiff_t size;
  int height;
  int pixel_bytes;
  int rows;
  int words;

  std::ptrdiff_t row(int index) const { return std::min(index, height - 1) * stride; }
};

/// Stores the low words of eight loads, and if `both`, their high words in the next layer.
template <class Load>
[[gnu::target("avx2"), gnu::always_inline]] inline void store_words(const Load& load, bool both, std::uint32_t* to,
                                                                    std::ptrdiff_t layer) {
  const __m256 a = _mm256_set_m128(load(4, 5), load(0, 1));
  const __m256 b = _mm256_set_m128(load(6, 7), load(2, 3));
  _mm256_storeu_ps(reinterpret_cast<float*>(to), _mm256_shuffle_ps(a, b, 0x88));
  if (both) _mm256_storeu_ps(reinterpret_cast<float*>(to + layer), _mm256_shuffle_ps(a, b, 0xDD));
}

/// From the way that a row of starts runs, where those lie that come 16 rows later. A rotation crosses more rows than
/// the hardware prefetcher follows.
std::ptrdiff_t prefetch_distance(const Runs& runs, std::ptrdiff_t first, std::ptrdiff_t last, int count) {
  constexpr float rows_ahead = 16;
  const std::ptrdiff_t down = (last / runs.stride) - (first / runs.stride);
  const auto along =
      static_cast<float>((last % runs.stride) - (first % runs.stride)) / static_cast<float>(runs.pixel_bytes);
  const float scale = rows_ahead / static_cast<float>(count);
  return (static_cast<std::ptrdiff_t>(along * scale) * runs.stride) -
         (static_cast<std::ptrdiff_t>(static_cast<float>(down) * scale) * runs.pixel_bytes);
}

/// For the plane's last pixels: a load that would pass its end is moved back, and its result shifted.
[[gnu::target("avx2"), gnu::noinline]] void gather_at_end(const Runs& runs, const int* starts, int element_bytes,
                                                          std::uint32_t* to, std::ptrdiff_t layer) {
  for (int row = 0; row < runs.rows; ++row) {
    for (int word = 0; word < runs.words; word += 2) {
      const auto one = [&](int lane) {
        const std::ptrdiff_t wanted = (std::ptrdiff_t{starts[lane]} * element_bytes) + runs.row(row) + (4L * word);
        const std::ptrdiff_t at = std::min(wanted, runs.size - load_bytes);
        std::uint64_t bits = 0;
        std::memcpy(&bits, runs.plane + at, load_bytes);
        return static_cast<std::int64_t>(bits >> (8 * (wanted - at) % 64));
      };
      store_words([&](int a, int b) { return _mm_castsi128_ps(_mm_set_epi64x(one(b), one(a))); }, word + 1 < runs.words,
                  to + (((row * runs.words) + word) * layer), layer);
    }
  }
}

/// The bytes that are loaded for a run of this many words.
constexpr int loaded_bytes(int words) { return (words / 4 * 16) + std::array{0, 8, 8, 16}[words % 4]; }

using Offsets = std::array<std::ptrdiff_t, lanes>;

/// Moves `Words` words from each of eight places to as many layers.
template <int ElementBytes, int Words>
[[gnu::target("avx2"), gnu::always_inline]] inline void move(const std::uint8_t* from, const Offsets& at,
                                                             std::uint32_t* to, std::ptrdiff_t layer) {
  const auto place = [&](int lane) { return from + (at[lane] * ElementBytes); };
  if constexpr (Words <= 2) {
    const auto two = [&](int a, int b) {
      const __m128i low = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(place(a)));
      return _mm_loadh_pi(_mm_castsi128_ps(low), reinterpret_cast<const __m64*>(place(b)));
    };
    store_words(two, Words == 2, to, layer);
  } else {
    // NOLINTBEGIN(*-avoid-c-arrays): a template argument would lose the vector type's attributes.
    __m256 pairs[4];
#pragma GCC unroll 2
    for (int k = 0; k < 4; k += 2) {
      const __m256 a =
          _mm256_loadu2_m128(reinterpret_cast<const float*>(place(k + 4)), reinterpret_cast<const float*>(place(k)));
      const __m256 b = _mm256_loadu2_m128(reinterpret_cast<const float*>(place(k + 5)),
                                          reinterpret_cast<const float*>(place(k + 1)));
      pairs[k] = _mm256_unpacklo_ps(a, b);
      pairs[k + 1] = _mm256_unpackhi_ps(a, b);
    }
    const __m256 words[4] = {_mm256_shuffle_ps(pairs[0], pairs[2], 0x44), _mm256_shuffle_ps(pairs[0], pairs[2], 0xEE),
                             _mm256_shuffle_ps(pairs[1], pairs[3], 0x44), _mm256_shuffle_ps(pairs[1], pairs[3], 0xEE)};
    // NOLINTEND(*-avoid-c-arrays)
#pragma GCC unroll 4
    for (int k = 0; k < (Words < 4 ? Words : 4); ++k)
      _mm256_storeu_ps(reinterpret_cast<float*>(to + (k * layer)), words[k]);
    if constexpr (Words > 4) move<ElementBytes, Words - 4>(from + 16, at, to + (4 * layer), layer);
  }
}

template <int ElementBytes, int Rows, int Words>
[[gnu::target("avx2")]] void gather(const Runs runs, const int* starts, int count, int y, std::uint32_t* to,
                                    std::ptrdiff_t layer) {
  // A picture of fewer rows than a run has none to spare.
  const std::ptrdiff_t room = runs.size - ((Rows - 1) * runs.stride) - loaded_bytes(Words);
  const __m256i last_safe = _mm256_set1_epi32(room < 0 ? -1 : static_cast<int>(room / ElementBytes));
  const std::uint8_t* ahead = runs.plane + prefetch_distance(runs, std::ptrdiff_t{starts[0]} * ElementBytes,
                                                             std::ptrdiff_t{starts[count - 1]} * ElementBytes, count);
  for (const int* end = starts + count; starts < end; starts += lanes, to += lanes) {
    const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(starts));
    if (_mm256_movemask_epi8(_mm256_cmpgt_epi32(all, last_safe)) != 0) {
      gather_at_end(runs, starts, ElementBytes, to, layer);
      continue;
    }
    // Each row of the output asks for the cache lines of other lanes.
    for (int k = 0; k < (Words > 2 * Rows ? 4 : 2); ++k)
      __builtin_prefetch(ahead + (std::ptrdiff_t{starts[(y + (4 * k) + (k / 2 * 2)) & (lanes - 1)]} * ElementBytes), 0,
                         2);
    Offsets at{};
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; ++lane) at[lane] = starts[lane];
    const std::uint8_t* from = runs.plane;
#pragma GCC unroll 2
    for (std::ptrdiff_t row = 0; row < Rows; ++row, from += runs.stride)
      move<ElementBytes, Words>(from, at, to + (row * Words * layer), layer);
  }
}

using Gather = void (*)(Runs, const int*, int, int, std::uint32_t*, std::ptrdiff_t);

/// For squares of this side, by their channels.
template <int ElementBytes, int Side>
Gather gather_of_square(int channels) {
  constexpr int bytes = ElementBytes * Side;
  constexpr std::array<Gather, 4> all{
      gather<ElementBytes, Side, (bytes + 3) / 4>, gather<ElementBytes, Side, ((2 * bytes) + 3) / 4>,
      gather<ElementBytes, Side, ((3 * bytes) + 3) / 4>, gather<ElementBytes, Side, bytes>};
  return all[channels - 1];
}

template <int ElementBytes>
Gather gather_of(int side, int channels) {
  if (side == 1) return gather_of_square<ElementBytes, 1>(channels);
  return side == 2 ? gather_of_square<ElementBytes, 2>(channels) : gather_of_square<ElementBytes, 4>(channels);
}

Gather gather_of(int element_bytes, int side, int channels) {
  if (element_bytes == 1) return gather_of<1>(side, channels);
  return element_bytes == 2 ? gather_of<2>(side, channels) : gather_of<4>(side, channels);
}

}  // namespace

/// `starts` and `out` are by column, row and layer, and have whole vectors of columns. For each of `count` layers of
/// starts, from `first` on, `out` gets a square of 1, 2 or 4 pixels a side: a run of words for each of its rows.
extern "C" [[gnu::visibility("default")]] int skerry_gather_avx2(const halide_buffer_t* plane, int channels,
                                                                 const halide_buffer_t* starts, int first, int count,
                                                                 int side, halide_buffer_t* out) {
  const int bytes = plane->type.bytes();
  const int words = ((side * channels * bytes) + 3) / 4;
  const int height = plane->dim[1].extent;
  const Runs runs{.plane = plane->host,
                  .stride = stride_of(*plane),
                  .size = ((height - 1) * stride_of(*plane)) + (std::ptrdiff_t{plane->dim[0].extent} * bytes),
                  .height = height,
                  .pixel_bytes = channels * bytes,
                  .rows = side,
                  .words = words};
  const int x = out->dim[0].min;
  const std::ptrdiff_t layer = out->dim[2].stride;
  for (int y = out->dim[1].min; y < end_of(out->dim[1]); ++y)
    for (std::ptrdiff_t k = 0; k < count; ++k)
      gather_of(bytes, side, channels)(
          runs, reinterpret_cast<const int*>(row_of(*starts, y)) + x + ((first + k) * starts->dim[2].stride),
          out->dim[0].extent, y, reinterpret_cast<std::uint32_t*>(row_of(*out, y)) + x + (k * side * words * layer),
          layer);
  return 0;
}

}  // namespace skerry
// NOLINTEND(portability-simd-intrinsics)

#endif
