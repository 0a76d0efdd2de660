// Python's `//` and `%`: the quotient rounds down, and the remainder has the divisor's sign. As in NumPy, integers give
// 0 for a divisor of 0.
#pragma once

#include <cmath>
#include <type_traits>

namespace skerry::tensors {

template <class T>
T modulo(T a, T b) {
  T rest = 0;
  if constexpr (std::is_integral_v<T>) {
    if (b != 0 && b != -1) rest = a % b;
  } else {
    rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(T{0}, b);
  }
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
T floor_divide(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    // The least integer over -1 would trap.
    if (b == -1) return static_cast<T>(-static_cast<std::make_unsigned_t<T>>(a));
    if (b == 0) return 0;
    return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  } else {
    if (b == 0) return a / b;
    // Rounding a / b down would give 10 for 1 // 0.1, which is just under that.
    const T rest = std::fmod(a, b);
    const T nearly_whole = ((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    if (nearly_whole == 0) return std::copysign(T{0}, a / b);
    const T below = std::floor(nearly_whole);
    return nearly_whole - below > T{0.5} ? below + 1 : below;
  }
}

}
