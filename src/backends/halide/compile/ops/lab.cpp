#include "backends/halide/compile/ops/lab.hpp"

#include <cmath>

#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/lookup.hpp"
#include "ops/color.hpp"

// The fixed-point formats and their rounding are OpenCV's. Its white is D65, and its primaries are those of sRGB.

namespace skerry::halide {
namespace {

using Halide::cast;
using Matrix = std::array<std::array<int, 3>, 3>;

/// In 12 bits, with X, Y and Z relative to white.
constexpr Matrix rgb_to_xyz{{{1777, 1541, 778}, {871, 2929, 296}, {73, 448, 3575}}};
constexpr Matrix xyz_to_rgb{{{12615, -6296, -2223}, {-3773, 7684, 185}, {217, -836, 4715}}};

/// What stands for 1 in linear light on the way to Lab, and on the way back in X, Y and Z, and then in linear light.
constexpr int full_light = 255 * 8;
constexpr int full_xyz = 1 << 14;
constexpr int full_light_back = 1 << 12;

Expr dot(const std::array<int, 3>& weights, const std::array<Expr, 3>& values) {
  return (values[0] * weights[0]) + (values[1] * weights[1]) + (values[2] * weights[2]);
}

template <class T>
Pixels through_table(Stages& stages, const Pixels& indices, int count, double (*entry)(int)) {
  Halide::Buffer<T> table(count);
  for (int k = 0; k < count; ++k) table(k) = static_cast<T>(std::lrint(entry(k)));
  return look_up(stages, indices, [&](Expr k, int /*channel*/) -> Expr {
    return table(Halide::unsafe_promise_clamped(k, 0, count - 1));
  });
}

double srgb_to_linear(int level) {
  const double share = level / 255.0;
  return full_light * (share <= 0.04045 ? share / 12.92 : std::pow((share + 0.055) / 1.055, 2.4));
}

double linear_to_srgb(int light) {
  const double share = 1.0 * light / full_light_back;
  return 255 * (share <= 0.0031308 ? share * 12.92 : (1.055 * std::pow(share, 1 / 2.4)) - 0.055);
}

/// In 15 bits. It is cut off to f32, which decides some entries that lie all but halfway.
double lab_cube_root(int light) {
  const float share = static_cast<float>(light) * (1.0F / full_light);
  const double root = share < 216.0 / 24389 ? (share * 841.0 / 108) + (16.0 / 116) : std::cbrt(double{share});
  const auto nearest = static_cast<float>(root);
  return 32768 * (nearest > root ? std::nextafter(nearest, 0.F) : nearest);
}

/// Y, or else its cube root, for a lightness of 0..255.
Expr from_lightness(const Expr& level, bool root) {
  Halide::Buffer<std::int16_t> table(256);
  for (int k = 0; k < 256; ++k) {
    const double f = ((k * 100 / 255.0) + 16) / 116;
    const double y = k <= 20 ? (f - (16.0 / 116)) * 108 / 841 : f * f * f;
    table(k) = static_cast<std::int16_t>(std::lrint(full_xyz * (root ? f : y)));
  }
  return table(level);
}

Expr cubed(const Expr& root) {
  const Expr straight = Halide::div_round_to_zero(root * 108, 841) - (full_xyz * 16 / 116 * 108 / 841);
  return Halide::select(root <= 3390, straight, (((root * root) >> 14) * root) >> 14);
}

/// A picture of floats from a function of each pixel's three.
Pixels of_triples(const Pixels& source, const std::function<std::vector<Expr>(const std::array<Expr, 3>&)>& function) {
  Pixels result = Pixels::by_pixel(source.width, source.height, [&](Expr x, Expr y) {
    return function({source(x, y, 0), source(x, y, 1), source(x, y, 2)});
  });
  result.cost = source.cost + 60;
  return result;
}

Expr float_dot(const std::array<float, 3>& weights, const std::array<Expr, 3>& values) {
  return (values[0] * weights[0]) + (values[1] * weights[1]) + (values[2] * weights[2]);
}

Pixels to_float_lab(const Pixels& source, const PixelFormat& primaries) {
  return of_triples(source, [&](const std::array<Expr, 3>& pixel) {
    std::array<Expr, 3> light;
    for (int primary = 0; primary < 3; ++primary) {
      const Expr share = Halide::clamp(pixel[channel_of(primaries, primary)], 0, 1);
      light[primary] =
          Halide::select(share <= 0.04045F, share / 12.92F, Halide::fast_pow((share + 0.055F) / 1.055F, 2.4F));
    }
    const auto root = [&](const std::array<float, 3>& weights) {
      const Expr share = float_dot(weights, light);
      return Halide::select(share > 0.008856F, Halide::fast_pow(share, 1 / 3.0F), (share * 7.787F) + (16 / 116.0F));
    };
    const Expr y = root({0.212671F, 0.715160F, 0.072169F});
    return std::vector{(116 * y) - 16, 500 * (root({0.433953F, 0.376219F, 0.189828F}) - y),
                       200 * (y - root({0.017758F, 0.109477F, 0.872766F}))};
  });
}

Pixels from_float_lab(const Pixels& source, const PixelFormat& primaries) {
  constexpr std::array<std::array<float, 3>, 3> weights{
      {{3.079933F, -1.53715F, -0.542782F}, {-0.921235F, 1.875991F, 0.045244F}, {0.052891F, -0.204043F, 1.151152F}}};
  return of_triples(source, [&](const std::array<Expr, 3>& lab) {
    const auto cube = [](const Expr& root) {
      return Halide::select(root > 0.206893F, root * root * root, (root - (16 / 116.0F)) / 7.787F);
    };
    const Expr root = (lab[0] + 16) / 116;
    const std::array xyz{cube(root + (lab[1] / 500)), cube(root), cube(root - (lab[2] / 200))};
    std::vector<Expr> pixel(3);
    for (int primary = 0; primary < 3; ++primary) {
      const Expr light = Halide::clamp(float_dot(weights[primary], xyz), 0, 1);
      pixel[channel_of(primaries, primary)] =
          Halide::select(light <= 0.0031308F, light * 12.92F, (1.055F * Halide::fast_pow(light, 1 / 2.4F)) - 0.055F);
    }
    return pixel;
  });
}

}  // namespace

Pixels to_lab(Stages& stages, const Pixels& source, const PixelFormat& primaries) {
  if (source.type().is_float()) return to_float_lab(source, primaries);
  const Pixels light = through_table<std::int16_t>(stages, source, 256, srgb_to_linear);
  const Pixels xyz = Pixels::by_pixel(source.width, source.height, [&](Expr x, Expr y) {
    const auto primary = [&](int which) { return cast<int>(light(x, y, channel_of(primaries, which))); };
    std::vector<Expr> values;
    for (const auto& row : rgb_to_xyz)
      values.push_back(cast<std::uint16_t>(descale(dot(row, {primary(0), primary(1), primary(2)}), 12)));
    return values;
  });
  const Pixels roots = through_table<std::uint16_t>(stages, xyz, full_light + 1, lab_cube_root);
  Pixels lab = Pixels::by_pixel(source.width, source.height, [&](Expr x, Expr y) {
    const auto root = [&](int c) { return cast<int>(roots(x, y, c)); };
    const auto level = [](const Expr& value) { return Halide::saturating_cast<std::uint8_t>(descale(value, 15)); };
    return std::vector{level((296 * root(1)) - 1336934), level((500 * (root(0) - root(1))) + (128 << 15)),
                       level((200 * (root(1) - root(2))) + (128 << 15))};
  });
  lab.cost = 8;
  return lab;
}

Pixels from_lab(Stages& stages, const Pixels& source, const PixelFormat& primaries) {
  if (source.type().is_float()) return from_float_lab(source, primaries);
  const Pixels twice = Pixels::by_pixel(source.width, source.height,
                                        [&](Expr x, Expr y) { return std::vector<Expr>(2, source(x, y, 0)); });
  const Pixels luminance =
      look_up(stages, twice, [](Expr level, int c) { return from_lightness(level, c == 1); }, true);
  const Pixels light = Pixels::by_pixel(source.width, source.height, [&](Expr x, Expr y) {
    const Expr root = cast<int>(luminance(x, y, 1));
    const Expr a = (((cast<int>(source(x, y, 1)) * 268435) + 128) >> 13) - (128 * full_xyz / 500);
    const Expr b = (((cast<int>(source(x, y, 2)) * 41943) + 16) >> 9) - (128 * full_xyz / 200) + 1;
    const std::array xyz{cubed(root + a), cast<int>(luminance(x, y, 0)), cubed(root - b)};
    std::vector<Expr> values(3);
    for (int primary = 0; primary < 3; ++primary)
      values[channel_of(primaries, primary)] =
          cast<std::uint16_t>(Halide::clamp(descale(dot(xyz_to_rgb[primary], xyz), 14), 0, full_light_back - 1));
    return values;
  });
  return through_table<std::uint8_t>(stages, light, full_light_back, linear_to_srgb);
}

}  // namespace skerry::halide
