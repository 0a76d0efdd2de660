// Compiled kernels call these by name, those in stored bundles too: so neither their names nor their meanings may
// change. Each replaces `count` bytes, a whole number of registers, with their entries in a table of 256, and returns
// `bytes`.

#ifdef __x86_64__

#include <immintrin.h>

#include <cstdint>

// NOLINTBEGIN(portability-simd-intrinsics)
extern "C" {

[[gnu::visibility("default"), gnu::target("avx512bw,avx512vbmi")]] std::uint8_t* skerry_look_up_vbmi(
    const std::uint8_t* table, std::uint8_t* bytes, int count) {
  for (int i = 0; i < count; i += 64) {
    const __m512i levels = _mm512_loadu_si512(bytes + i);
    const __m512i low = _mm512_permutex2var_epi8(_mm512_loadu_si512(table), levels, _mm512_loadu_si512(table + 64));
    const __m512i high =
        _mm512_permutex2var_epi8(_mm512_loadu_si512(table + 128), levels, _mm512_loadu_si512(table + 192));
    _mm512_storeu_si512(bytes + i, _mm512_mask_blend_epi8(_mm512_movepi8_mask(levels), low, high));
  }
  return bytes;
}

[[gnu::visibility("default"), gnu::target("avx2")]] std::uint8_t* skerry_look_up_avx2(const std::uint8_t* table,
                                                                                      std::uint8_t* bytes, int count) {
  const auto* sixteens = reinterpret_cast<const __m128i*>(table);
  for (int i = 0; i < count; i += 32) {
    auto* place = reinterpret_cast<__m256i*>(bytes + i);
    const __m256i levels = _mm256_loadu_si256(place);
    __m256i rest = _mm256_and_si256(levels, _mm256_set1_epi8(127));
    __m256i low = _mm256_setzero_si256();
    __m256i high = low;
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) {
      // A level outside these sixteen gets its top bit set, for which the shuffle gives 0.
      const __m256i index = _mm256_adds_epu8(rest, _mm256_set1_epi8(128 - 16));
      low |= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(sixteens + k)), index);
      high |= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(sixteens + 8 + k)), index);
      rest = _mm256_sub_epi8(rest, _mm256_set1_epi8(16));
    }
    _mm256_storeu_si256(place, _mm256_blendv_epi8(low, high, levels));
  }
  return bytes;
}
}
// NOLINTEND(portability-simd-intrinsics)

#endif
