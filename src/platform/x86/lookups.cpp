// Compiled kernels call these by name, those in stored bundles too: so neither their names nor their meanings may
// change. Each replaces `count` bytes, a whole number of registers, with their entries in a table of 256, and returns
// `bytes`.

#ifdef __x86_64__

#include <immintrin.h>

#include <cstdint>

// NOLINTBEGIN(portability-simd-intrinsics)
namespace {

/// A shuffle gives one of sixteen entries, or 0 for a negative index. With the levels less 0, 16, 32 and so on as
/// indices, the sixteens up to a level's own all answer. Each is taken XOR the one before, so that only its own
/// remains.
template <int Registers>
[[gnu::target("avx2"), gnu::always_inline]] inline void look_up(const std::uint8_t* table, std::uint8_t* bytes) {
  const auto* sixteens = reinterpret_cast<const __m128i*>(table);
  auto* places = reinterpret_cast<__m256i*>(bytes);
  // NOLINTBEGIN(*-avoid-c-arrays): a template argument would lose the vector type's attributes.
  __m256i rest[Registers];
  __m256i halves[Registers][2] = {};
  __m256i before[2] = {};
  // NOLINTEND(*-avoid-c-arrays)
#pragma GCC unroll 2
  for (int r = 0; r < Registers; ++r) rest[r] = _mm256_loadu_si256(places + r) & _mm256_set1_epi8(127);
#pragma GCC unroll 8
  for (int k = 0; k < 8; ++k) {
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128(sixteens + (8 * half) + k));
#pragma GCC unroll 2
      for (int r = 0; r < Registers; ++r) halves[r][half] ^= _mm256_shuffle_epi8(entries ^ before[half], rest[r]);
      before[half] = entries;
    }
#pragma GCC unroll 2
    for (int r = 0; r < Registers; ++r) rest[r] = _mm256_sub_epi8(rest[r], _mm256_set1_epi8(16));
  }
#pragma GCC unroll 2
  for (int r = 0; r < Registers; ++r)
    _mm256_storeu_si256(places + r, _mm256_blendv_epi8(halves[r][0], halves[r][1], _mm256_loadu_si256(places + r)));
}

}  // namespace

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
  int done = 0;
  for (; done + 64 <= count; done += 64) look_up<2>(table, bytes + done);
  if (done < count) look_up<1>(table, bytes + done);
  return bytes;
}
}
// NOLINTEND(portability-simd-intrinsics)

#endif
