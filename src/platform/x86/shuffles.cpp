// Rearranges a row of `in` into each row of `out`, by the plan that load/shuffle_plan.hpp describes. That is the row
// with the same number, or else the one that `rows` names. Compiled kernels call these by name, those in stored bundles
// too: so neither their names nor their meanings may change.

#ifdef __x86_64__

#include <immintrin.h>

#include <algorithm>
#include <span>
#include <utility>

#include "rows.hpp"

namespace skerry {
namespace {

/// One shuffle instruction. All three are offsets in bytes: into the source row, the result, and the patterns.
struct Piece {
  std::int32_t from;
  std::int32_t to;
  std::int32_t pattern;
};

std::span<const Piece> pieces_of(const halide_buffer_t& table) {
  return {reinterpret_cast<const Piece*>(table.host), static_cast<std::size_t>(table.dim[1].extent)};
}

/// The source of row `y`, and that of the next, which is prefetched meanwhile.
std::pair<const std::uint8_t*, const std::uint8_t*> sources_of(int y, const halide_buffer_t& in,
                                                               const halide_buffer_t* rows) {
  const auto source = [&](int of) {
    const int row = rows ? reinterpret_cast<const int*>(rows->host)[std::min(of, rows->dim[0].extent - 1)] : of;
    return row_of(in, std::min(row, end_of(in.dim[1]) - 1));
  };
  return {source(y), source(y + 1)};
}

}  // namespace

// NOLINTBEGIN(portability-simd-intrinsics)
extern "C" [[gnu::visibility("default"), gnu::target("avx512bw,avx512vbmi")]] int skerry_shuffle_vbmi(
    const halide_buffer_t* in, const halide_buffer_t* rows, const halide_buffer_t* pieces,
    const halide_buffer_t* patterns, halide_buffer_t* out) {
  const std::uint8_t* orders = patterns->host;
  for (int y = out->dim[1].min; y < end_of(out->dim[1]); ++y) {
    const auto [from, next] = sources_of(y, *in, rows);
    std::uint8_t* to = row_of(*out, y);
#pragma GCC unroll 2
    for (const Piece piece : pieces_of(*pieces)) {
      __builtin_prefetch(next + piece.from);
      _mm512_storeu_si512(to + piece.to, _mm512_maskz_permutexvar_epi8(-1, _mm512_loadu_si512(orders + piece.pattern),
                                                                       _mm512_loadu_si512(from + piece.from)));
    }
  }
  return 0;
}

extern "C" [[gnu::visibility("default"), gnu::target("avx2")]] int skerry_shuffle_avx2(const halide_buffer_t* in,
                                                                                       const halide_buffer_t* rows,
                                                                                       const halide_buffer_t* pieces,
                                                                                       const halide_buffer_t* patterns,
                                                                                       halide_buffer_t* out) {
  const std::uint8_t* orders = patterns->host;
  for (int y = out->dim[1].min; y < end_of(out->dim[1]); ++y) {
    const auto [from, next] = sources_of(y, *in, rows);
    std::uint8_t* to = row_of(*out, y);
#pragma GCC unroll 4
    for (const Piece piece : pieces_of(*pieces)) {
      __builtin_prefetch(next + piece.from);
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to + piece.to),
                       _mm_shuffle_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + piece.from)),
                                        _mm_loadu_si128(reinterpret_cast<const __m128i*>(orders + piece.pattern))));
    }
  }
  return 0;
}

/// For elements of four bytes, which AVX2 can take from a whole register. The patterns are still of bytes.
extern "C" [[gnu::visibility("default"), gnu::target("avx2")]] int skerry_shuffle_words_avx2(
    const halide_buffer_t* in, const halide_buffer_t* rows, const halide_buffer_t* pieces,
    const halide_buffer_t* patterns, halide_buffer_t* out) {
  const std::uint8_t* orders = patterns->host;
  for (int y = out->dim[1].min; y < end_of(out->dim[1]); ++y) {
    const auto [from, next] = sources_of(y, *in, rows);
    std::uint8_t* to = row_of(*out, y);
#pragma GCC unroll 4
    for (const Piece piece : pieces_of(*pieces)) {
      __builtin_prefetch(next + piece.from);
      const __m256i order =
          _mm256_srli_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(orders + piece.pattern)), 2);
      _mm256_storeu_si256(
          reinterpret_cast<__m256i*>(to + piece.to),
          _mm256_permutevar8x32_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + piece.from)), order));
    }
  }
  return 0;
}
// NOLINTEND(portability-simd-intrinsics)

}  // namespace skerry

#endif
