#include <random>

#include "cases.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/reductions.hpp"
#include "skerry/ops/sampling.hpp"

// Seeded chains of ops that are exact on u8, so that any difference from the reference is a fault in fusing them.

namespace skerry::test {
namespace {

using In = const Value&;
using enum DType;

Value bgr(In x) { return convert_color(x, Color::bgr); }

/// They keep the size and the channels, and take any two earlier values.
const std::vector<Value (*)(In, In)> mixers{
    [](In x, In y) { return add_weighted(x, y, {0.5, 0.5}); },
    [](In x, In y) { return abs_diff(x, y); },
    [](In x, In y) { return x ^ y; },
    [](In x, In y) { return select(extract_channel(y, 0) > 99, x, y); },
    [](In x, In) { return gaussian_blur(x, {5}); },
    [](In x, In) { return box_filter(x, {.border = "constant"}); },
    [](In x, In) { return box_filter(x, {.size = 11, .border = "reflect"}); },
    [](In x, In) { return cast(abs(sobel(x, {.dy = 1, .dtype = i16})), u8); },
    [](In x, In y) { return laplacian(x) ^ y; },
    [](In x, In) { return dilate(x, {.shape = "cross"}); },
    [](In x, In) { return erode(x); },
    [](In x, In) { return median_blur(x, {3}); },
    [](In x, In y) { return x ^ reduce_max(y); },
    [](In x, In y) { return x ^ equalize_hist(extract_channel(y, 0)); },
    [](In x, In y) { return x ^ convert_color(bgr(y), Color::gray); },
    [](In x, In y) { return x ^ extract_channel(convert_color(bgr(y), Color::hsv), 1); },
    [](In x, In y) { return x ^ extract_channel(bgr(convert_color(bgr(y), Color::nv12)), 2); },
    [](In x, In y) { return x ^ flip(y); },
    [](In x, In y) { return x ^ flip(y, "vertical"); },
    [](In x, In y) { return x ^ warp_affine(y, constant(Tensor::of(f64, {2, 3}, {0.9, 0.3, -2, -0.2, 1.1, 1}))); }};

/// They give another size.
const std::vector<Value (*)(In)> movers{[](In x) { return resize(x, {77, 41}); },
                                        [](In x) { return resize(x, 1.3, {"nearest"}); },
                                        [](In x) { return rotate(x, 90); },
                                        [](In x) { return pad(x, {3, 1, 2, 9, "reflect_101"}); },
                                        [](In x) { return crop(pad(x, {4, 4, 4, 4, "replicate"}), 2, 1, {6, 7}); },
                                        [](In x) { return concat({x, ~x}, 0); },
                                        [](In x) { return concat({~x, x}, 1); }};

std::vector<Expected> random_chain(unsigned seed, In a, In b) {
  std::mt19937 random(seed);
  const auto any_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  std::vector<Expected> outputs;
  std::vector<Value> same_size{a, b};
  for (int i = 0; i < 8; ++i) {
    if (random() % 5 == 0) {
      same_size = {any_of(movers)(same_size.back())};
    } else {
      const Value other = any_of(same_size);
      same_size.push_back(any_of(mixers)(same_size.back(), other));
    }
    if (i == 3 || i == 7) outputs.emplace_back(same_size.back());
  }
  if (seed % 3 == 0)
    outputs.emplace_back(to_tensor(same_size.back(), {.size = Size{20, 12}, .color = Color::rgb, .fit = "letterbox"}),
                         1);
  return outputs;
}

const bool added = [] {
  constexpr unsigned chains = 8;
  std::vector<OpCase> cases;
  cases.reserve(chains);
  for (unsigned seed = 0; seed < chains; ++seed)
    cases.push_back({"random_chain_" + std::to_string(seed), PixelFormat::plain(seed % 2 == 0 ? 1 : 3, u8),
                     [seed](In a, In b) { return random_chain(seed, a, b); }});
  return add_cases(cases);
}();

}  // namespace
}  // namespace skerry::test
