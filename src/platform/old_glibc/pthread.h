// Stands before glibc's own header where that is older than 2.30, and so lacks pthread_cond_clockwait. Without it
// libstdc++ waits on the wall clock, which can be set back, and a deadline of time_point::max() overflows and spins.
#pragma once

#include_next <pthread.h>

#ifdef __cplusplus

/// The system's, if the program runs on a newer glibc than it was built for.
extern "C" int skerry_system_clockwait(pthread_cond_t*, pthread_mutex_t*, clockid_t,
                                       const timespec*) __asm__("pthread_cond_clockwait")
    __attribute__((weak, visibility("default")));

/// It may time out early. libstdc++ reads the clock afterwards, and takes that for a spurious wake-up.
inline int skerry_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* end) {
  if (skerry_system_clockwait) return skerry_system_clockwait(condition, mutex, clock, end);
  constexpr long second = 1'000'000'000;
  timespec now{};
  clock_gettime(clock, &now);
  const long seconds = end->tv_sec - now.tv_sec;
  const long left = seconds < 0 ? 0 : seconds > 60 ? 60 * second : (seconds * second) + end->tv_nsec - now.tv_nsec;
  clock_gettime(CLOCK_REALTIME, &now);
  const long wall_end = (now.tv_sec * second) + now.tv_nsec + left;
  const timespec on_wall_clock{wall_end / second, wall_end % second};
  return pthread_cond_timedwait(condition, mutex, &on_wall_clock);
}

#define pthread_cond_clockwait skerry_clockwait
#define _GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT 1

#endif
