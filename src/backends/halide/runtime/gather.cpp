// The middle loop of compile/gather.hpp. Compiled kernels call this by name, those in stored bundles too: so neither its
// name nor its meaning may change.
//
// It fills registers from 8-byte loads. That is twice as fast as moving words one by one, and faster than the gather
// instructions, which some processors run in microcode.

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

/// From the way that a row of starts runs, where those lie that come 16 rows later. A rotation crosses more rows than the
/// hardware prefetcher follows.
std::ptrdiff_t prefetch_distance(const Runs& runs, std::ptrdiff_t first, std::ptrdiff_t last, int count) {
  constexpr float rows_ahead = 16;
  const auto down = static_cast<float>((last / runs.stride) - (first / runs.stride));
  const auto along = static_cast<float>((last % runs.stride) - (first % runs.stride)) / static_cast<float>(runs.pixel_bytes);
  const float scale = rows_ahead / static_cast<float>(count);
  return (static_cast<std::ptrdiff_t>(along * scale) * runs.stride) -
         (static_cast<std::ptrdiff_t>(down * scale) * runs.pixel_bytes);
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

/// `Rows` and `Words` repeat those of `runs` for the usual cases, whose loops are then unrolled. They are otherwise 0.
template <int ElementBytes, int Rows = 0, int Words = 0>
[[gnu::target("avx2")]] void gather(const Runs runs, const int* starts, int count, int y, std::uint32_t* to,
                                    std::ptrdiff_t layer) {
  const int rows = Rows > 0 ? Rows : runs.rows;
  const int words = Words > 0 ? Words : runs.words;
  const std::ptrdiff_t room = runs.size - runs.row(rows - 1) - ((words + 1) / 2 * load_bytes);
  const __m256i last_safe = _mm256_set1_epi32(room < 0 ? -1 : static_cast<int>(room / ElementBytes));
  const std::uint8_t* ahead = runs.plane + prefetch_distance(runs, std::ptrdiff_t{starts[0]} * ElementBytes,
                                                             std::ptrdiff_t{starts[count - 1]} * ElementBytes, count);
  for (const int* end = starts + count; starts < end; starts += lanes, to += lanes) {
    const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(starts));
    if (_mm256_movemask_epi8(_mm256_cmpgt_epi32(all, last_safe)) != 0) {
      gather_at_end(runs, starts, ElementBytes, to, layer);
      continue;
    }
    std::array<std::ptrdiff_t, lanes> at{};
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; ++lane) at[lane] = starts[lane];
#pragma GCC unroll 2
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 2
      for (int word = 0; word < words; word += 2) {
        const std::uint8_t* from = runs.plane + runs.row(row) + (4L * word);
        const auto two = [&](int a, int b) {
          const __m128i low = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from + (at[a] * ElementBytes)));
          return _mm_loadh_pi(_mm_castsi128_ps(low), reinterpret_cast<const __m64*>(from + (at[b] * ElementBytes)));
        };
        store_words(two, word + 1 < words, to + (((row * words) + word) * layer), layer);
        // Each row of the output asks for the cache lines of other lanes.
        const int lane = (y + (4 * row) + word) % lanes;
        __builtin_prefetch(ahead + runs.row(row) + (std::ptrdiff_t{starts[lane]} * ElementBytes), 0, 2);
      }
    }
  }
}

auto gather_for(const Runs& runs, int element_bytes) {
  const auto is = [&](int rows, int words) { return runs.rows == rows && runs.words == words; };
  if (element_bytes == 4) return is(2, 2) ? gather<4, 2, 2> : gather<4>;
  if (element_bytes == 2) return is(2, 1) ? gather<2, 2, 1> : gather<2>;
  if (is(2, 2)) return gather<1, 2, 2>;
  if (is(2, 1)) return gather<1, 2, 1>;
  return is(1, 1) ? gather<1, 1, 1> : gather<1>;
}

}  // namespace

/// `starts` and `out` are by column, row and layer, and have whole vectors of columns. For each of `count` layers of
/// starts, from `first` on, `out` gets `rows` runs of `words` layers.
extern "C" [[gnu::visibility("default")]] int skerry_gather_avx2(const halide_buffer_t* plane, int channels,
                                                                 const halide_buffer_t* starts, int first, int count,
                                                                 int rows, int words, halide_buffer_t* out) {
  const int bytes = plane->type.bytes();
  const int height = plane->dim[1].extent;
  const Runs runs{.plane = plane->host,
                  .stride = stride_of(*plane),
                  .size = ((height - 1) * stride_of(*plane)) + (std::ptrdiff_t{plane->dim[0].extent} * bytes),
                  .height = height,
                  .pixel_bytes = channels * bytes,
                  .rows = rows,
                  .words = words};
  const int x = out->dim[0].min;
  const std::ptrdiff_t layer = out->dim[2].stride;
  for (int y = out->dim[1].min; y < end_of(out->dim[1]); ++y)
    for (std::ptrdiff_t k = 0; k < count; ++k)
      gather_for(runs, bytes)(
          runs, reinterpret_cast<const int*>(row_of(*starts, y)) + x + ((first + k) * starts->dim[2].stride),
          out->dim[0].extent, y, reinterpret_cast<std::uint32_t*>(row_of(*out, y)) + x + (k * rows * words * layer), layer);
  return 0;
}

}  // namespace skerry
// NOLINTEND(portability-simd-intrinsics)

#endif
