// Rearranges each row of `in` into the same row of `out`, by the plan that load/shuffle_plan.hpp describes. Compiled
// kernels call these by name, those in stored bundles too: so neither their names nor their meanings may change.

#ifdef __x86_64__

#include <immintrin.h>

#include "rows.hpp"

// NOLINTBEGIN(portability-simd-intrinsics)
extern "C" {

[[gnu::visibility("default"), gnu::target("avx512bw,avx512vbmi")]] int skerry_shuffle_vbmi(
    const halide_buffer_t* in, const halide_buffer_t* pieces, const halide_buffer_t* patterns, halide_buffer_t* out) {
  const std::uint8_t* orders = patterns->host;
  for (int y = out->dim[1].min; y < skerry::end_of(out->dim[1]); ++y) {
    const std::uint8_t* from = skerry::row_of(*in, y);
    std::uint8_t* to = skerry::row_of(*out, y);
#pragma GCC unroll 2
    for (const skerry::ShufflePiece piece : skerry::pieces_of(*pieces))
      _mm512_storeu_si512(to + piece.to, _mm512_maskz_permutexvar_epi8(-1, _mm512_loadu_si512(orders + piece.pattern),
                                                                       _mm512_loadu_si512(from + piece.from)));
  }
  return 0;
}

[[gnu::visibility("default"), gnu::target("avx2")]] int skerry_shuffle_avx2(const halide_buffer_t* in,
                                                                            const halide_buffer_t* pieces,
                                                                            const halide_buffer_t* patterns,
                                                                            halide_buffer_t* out) {
  const std::uint8_t* orders = patterns->host;
  for (int y = out->dim[1].min; y < skerry::end_of(out->dim[1]); ++y) {
    const std::uint8_t* from = skerry::row_of(*in, y);
    std::uint8_t* to = skerry::row_of(*out, y);
#pragma GCC unroll 4
    for (const skerry::ShufflePiece piece : skerry::pieces_of(*pieces))
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to + piece.to),
                       _mm_shuffle_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + piece.from)),
                                        _mm_loadu_si128(reinterpret_cast<const __m128i*>(orders + piece.pattern))));
  }
  return 0;
}
}
// NOLINTEND(portability-simd-intrinsics)

#endif
