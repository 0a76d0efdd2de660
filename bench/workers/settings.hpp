#pragma once

// Numbers that both sides of a case use.

#include <array>
#include <cmath>
#include <vector>

namespace bench {

inline constexpr int tensor_side = 640;
inline constexpr int crop_side = 112;
inline constexpr int thumbnail_width = 320;
inline constexpr int thumbnail_height = 180;
inline constexpr double harris_k = 0.04;
/// Green, as hue, saturation and value.
inline constexpr std::array<double, 3> key_low{35, 60, 40};
inline constexpr std::array<double, 3> key_high{85, 255, 255};

/// A turn by 10 degrees, and a keystone.
inline constexpr std::array<double, 6> affine{0.9848, 0.1736, -79, -0.1736, 0.9848, 175};
inline constexpr std::array<double, 9> perspective{1.05, 0.12, -60, 0.02, 1.15, -40, 2e-5, 1e-4, 1};
inline constexpr std::array<double, 9> emboss{-2, -1, 0, -1, 1, 1, 0, 1, 2};
inline constexpr std::array<double, 7> taps{0.05, 0.1, 0.2, 0.3, 0.2, 0.1, 0.05};

inline std::vector<double> gamma_table() {
  std::vector<double> table(256);
  for (int level = 0; level < 256; ++level) table[level] = std::round(255 * std::pow(level / 255.0, 1 / 2.2));
  return table;
}

}  // namespace bench
