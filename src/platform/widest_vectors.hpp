#pragma once

namespace skerry {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Loop& loop) {
  loop();
}
#endif

/// Runs a second copy of `loop`, compiled for AVX2, on a processor that has it.
template <class Loop>
void with_widest_vectors(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2(loop);
#endif
  loop();
}

}
