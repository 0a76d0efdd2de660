#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "backends/halide/compile/elementwise.hpp"
#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/weights.hpp"
#include "backends/halide/compile/windows.hpp"
#include "core/fail.hpp"
#include "ops/filters.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;
using Halide::Float;
using Halide::Int;
using Halide::UInt;

/// Longer sums are loops, which keeps the compile short.
constexpr std::size_t max_unrolled = 50;
/// Shorter ones gain nothing by pairing their terms.
constexpr std::size_t min_terms_to_pair = 4;
/// With larger terms, the rounding of f32 would show in an integer result.
constexpr double max_in_f32 = 1 << 20;

/// The values that a formula can take.
struct Range {
  static Range of(Halide::Type type) {
    if (type.is_float()) return {.whole = false};
    const double count = std::ldexp(1, type.bits());
    return type.is_uint() ? Range{0, count - 1} : Range{-count / 2, (count / 2) - 1};
  }

  Range weighted(const Weights& weights) const {
    Range sum{.whole = whole};
    for (const double weight : weights) {
      sum.least += weight * (weight < 0 ? most : least);
      sum.most += weight * (weight < 0 ? least : most);
      sum.whole &= weight == std::rint(weight);
    }
    return sum;
  }

  /// The narrowest type that holds them.
  Halide::Type type() const {
    for (const Halide::Type candidate : {Int(16), UInt(16), Int(32), UInt(32)})
      if (const Range held = of(candidate); whole && least >= held.least && most <= held.most) return candidate;
    return Float(32);
  }

  double least = 0;
  double most = 0;
  bool whole = true;
};

Halide::Type result_type(const NodeBuilder& node) { return type_of(node.operation().output.dtype()); }

/// The type in which to add up sums of this range.
Halide::Type sum_type(const NodeBuilder& node, const Range& sums) {
  const bool rounding_shows = !result_type(node).is_float() && std::max(-sums.least, sums.most) > max_in_f32;
  return sums.type().is_float() && rounding_shows ? Float(64) : sums.type();
}

Expr times(const Expr& a, const Expr& b) {
  // Halide 21 fails on a loose product of f64s that came from bytes.
  if (a.type() == Float(64)) return Halide::strict_float(a * b);
  // It would turn a / 4 + b / 2 into (a + 2 * b) / 4, which overflows sooner.
  return a.type().is_float() ? as_written(a * b) : a * b;
}

Expr plus(const Expr& a, const Expr& b) { return a + b; }
Expr constant(Halide::Type type, double number) { return saturate(type, Expr(number)); }

/// The sum of weights[k] * term(k). Terms of equal weight share a multiplication.
Expr weighted_sum(const NodeBuilder& node, const Weights& weights, Halide::Type type,
                  const std::function<Expr(const Expr& k)>& term) {
  const auto count = static_cast<int>(weights.size());
  std::vector<Expr> terms;
  Weights used;
  for (int k = 0; k < count; ++k) {
    if (weights[k] == 0) continue;
    terms.push_back(term(k));
    used.push_back(weights[k]);
  }
  const Halide::Target& target = node.stages().target();
  // Halide pairs bytes in 32-byte registers only, which loses to plain sums in wider ones.
  const bool pays = type.bits() == 32 || target.natural_vector_size<std::uint8_t>() == 32;
  if (pays && used.size() >= min_terms_to_pair && used.size() <= 2 * max_unrolled)
    if (const auto sum = dot_in_pairs(target, type, terms, used)) return *sum;
  if (used.size() > max_unrolled) {
    Halide::Buffer<double> table(count);
    std::ranges::copy(weights, table.data());
    const RDom k(0, count);
    const Expr product = times(cast(type, table(k)), cast(type, term(k)));
    // A weight of 0 must not spread a NaN.
    const bool skips = term(k).type().is_float() && used.size() < weights.size();
    return Halide::sum(skips ? Halide::select(table(k) == 0, 0, product) : product);
  }
  std::map<double, std::vector<int>> by_magnitude;
  for (int k = 0; k < count; ++k)
    if (weights[k] != 0) by_magnitude[std::abs(weights[k])].push_back(k);
  if (by_magnitude.empty()) return constant(type, 0);

  std::vector<Expr> products;
  for (const auto& [magnitude, places] : by_magnitude) {
    Expr sum = constant(type, 0);
    for (const int k : places) sum = weights[k] > 0 ? sum + cast(type, term(k)) : sum - cast(type, term(k));
    products.push_back(times(sum, constant(type, magnitude)));
  }
  return fold(products, plus);
}

Expr sum_along(const NodeBuilder& node, const Weights& weights, Halide::Type type, const Tap& tap) {
  const int first = Offsets::of(static_cast<int>(weights.size())).first;
  return weighted_sum(node, weights, type, [&](const Expr& k) { return tap(k + first); });
}

bool is_symmetric(const Weights& weights) { return std::ranges::equal(weights, std::views::reverse(weights)); }

/// The same in i32 for symmetric weights, where two taps of one weight add up within an i16.
Expr sum_folded(const NodeBuilder& node, const Weights& weights, const Tap& tap) {
  const Offsets offsets = Offsets::of(static_cast<int>(weights.size()));
  const Weights half(weights.begin(), weights.begin() + ((offsets.length() + 1) / 2));
  return weighted_sum(node, half, Int(32), [&](const Expr& k) {
    return tap(offsets.first + k) + Halide::select(offsets.first + k == offsets.last - k, 0, tap(offsets.last - k));
  });
}

/// The sums of a separable filter, before any rounding. `widest`, if given, takes those that no 32-bit integer holds.
Pixels correlate(const NodeBuilder& node, const Weights& horizontal, const Weights& vertical,
                 std::optional<Halide::Type> widest = {}) {
  const Range column = Range::of(type_of(node.operation().inputs[0].dtype())).weighted(vertical);
  const Range window = column.weighted(horizontal);
  const Halide::Type type = widest && window.type().is_float() ? *widest : sum_type(node, window);
  // Processors multiply and add pairs of i16 in one instruction, so u16 is moved into that range and back.
  const bool moved = column.type() == UInt(16) && type == Int(32);
  const double moved_sum = 32768 * std::accumulate(horizontal.begin(), horizontal.end(), 0.0);
  const auto sum_vertically = [&](const Tap& tap) {
    const Expr sum = sum_along(node, vertical, type.is_float() ? type : column.type(), tap);
    return moved ? Halide::reinterpret(Int(16), sum ^ constant(UInt(16), 32768)) : sum;
  };
  const bool folds = type == Int(32) && column.weighted({1, 1}).type() == Int(16) && is_symmetric(horizontal);
  const auto sum_horizontally = [&](const Tap& tap) {
    const Expr sum = folds ? sum_folded(node, horizontal, tap) : sum_along(node, horizontal, type, tap);
    return moved ? sum + constant(type, moved_sum) : sum;
  };
  return filter_separably(node, border_of(node.params()),
                          {.rows = Offsets::of(static_cast<int>(vertical.size())),
                           .columns = Offsets::of(static_cast<int>(horizontal.size())),
                           .vertical = sum_vertically,
                           .horizontal = sum_horizontally,
                           .outside = moved ? -32768.0 : 0});
}

/// Emits sums * scale + delta, by those parameters that the op has.
void emit_scaled(const NodeBuilder& node, const Pixels& sums) {
  const double scale = node.params().has("scale") ? node.params().number("scale") : 1;
  const double delta = node.params().has("delta") ? node.params().number("delta") : 0;
  const bool wide = result_type(node) == Int(32) || std::max(std::abs(scale), std::abs(delta)) > max_in_f32;
  const auto scaled = [&](Expr sum) {
    const Halide::Type work = Float(wide ? 64 : 32);
    if (scale != 1) sum = Halide::strict_float(cast(work, sum) * constant(work, scale));
    if (delta != 0) sum = Halide::strict_float(cast(work, sum) + constant(work, delta));
    return saturate(result_type(node), sum);
  };
  node.emit(sums.mapped(scaled, 1));
}

void gaussian_blur(const NodeBuilder& node) {
  const Size size = gaussian_size(node.operation());
  std::array weights{gaussian_weights(size.width, gaussian_sigma(node.params(), false)),
                     gaussian_weights(size.height, gaussian_sigma(node.params(), true))};
  const Halide::Type type = result_type(node);
  if (!type.is_uint()) return emit_scaled(node, correlate(node, weights[0], weights[1]));

  int shift = 0;
  for (Weights& axis : weights) {
    int bits = type.bits();
    // Smaller weights keep small windows within 16 bits.
    for (axis = in_fixed_point(axis, bits); std::ranges::all_of(axis, [](int it) { return it % 2 == 0; }); --bits)
      for (double& weight : axis) weight /= 2;
    shift += bits;
  }
  const auto rounded = [&](Expr sum) { return narrow(type, shift == 0 ? sum : descale(sum, shift)); };
  node.emit(correlate(node, weights[0], weights[1], UInt(64)).mapped(rounded, 2));
}

/// OpenCV divides sums of up to 256 u8s in 23-bit fixed point, which for some even areas rounds a little early.
Expr mean_of_bytes(const Expr& sum, int area) {
  const double factor = std::ldexp(1, 23) / area;
  const bool rounds_down = factor - std::floor(factor) < 0.5;
  const int bias = (area / 2) + (rounds_down ? 1 : 0);
  const auto whole = static_cast<std::uint32_t>(factor) + (rounds_down ? 0 : 1);
  const auto mean = [&](int total) { return static_cast<int>((total + bias) * whole >> 23); };
  for (const int plain_bias : {area / 2, (area / 2) + 1}) {
    bool same = true;
    for (int total = 0; total <= 255 * area; ++total) same &= mean(total) == (total + plain_bias) / area;
    if (same) return (cast<std::uint16_t>(sum) + plain_bias) / area;
  }
  return (cast<std::uint32_t>(sum) + bias) * static_cast<int>(whole) >> 23;
}

void box_filter(const NodeBuilder& node) {
  const Size size = node.params().size("size");
  const int area = size.width * size.height;
  const Halide::Type from = type_of(node.operation().inputs[0].dtype());
  const Halide::Type to = result_type(node);
  const TypeOfFold type = [&](int count) {
    const Halide::Type whole = sum_type(node, Range::of(from).weighted({1.0 * area}));
    return whole.is_float() ? whole : Range::of(from).weighted({1.0 * count}).type();
  };
  const auto finished = [&](Expr sum) {
    if (!node.params().flag("normalize") || area == 1) return saturate(to, sum);
    if (from == UInt(8) && to == from && area <= 256) {
      // Rounding early takes the mean of two past 255.
      return area == 2 ? saturate(to, mean_of_bytes(sum, area)) : narrow(to, mean_of_bytes(sum, area));
    }
    return saturate(to, Halide::strict_float(cast<float>(sum) * static_cast<float>(1.0 / area)));
  };
  node.emit(fold_rectangle(node, border_of(node.params()), size, type, plus, false).mapped(finished, 2));
}

Verdict supports_box(const Operation& operation) {
  if (operation.inputs[0].dtype() == DType::i32) return Verdict::no("its sums would not hold those of i32");
  const Size size = operation.params.size("size");
  const int side = std::max(size.width, size.height);
  if (side <= 15) return Verdict::yes();
  if (const int most = operation.inputs[0].dtype() == DType::f32 ? 127 : 45; side > most)
    return Verdict::last_resort(fmt::format("OpenCV's running sums are faster for a box of over {} pixels", most));
  return Verdict::if_fused("alone, OpenCV's running sums are faster for a box of over 15 pixels");
}

Pixels correlate_densely(const NodeBuilder& node, const Weights& weights, Size size) {
  const Offsets rows = Offsets::of(size.height);
  const Offsets columns = Offsets::of(size.width);
  const Pixels in = node.bordered(0, border_of(node.params()), columns.margin());
  node.stages().add_halo(size.height - 1);
  return like_pixels(in, 2 * static_cast<int>(weights.size()), [&](Expr i, Expr y) {
    return weighted_sum(node, weights, sum_type(node, Range::of(in.type()).weighted(weights)), [&](const Expr& k) {
      return in.element(i + (((k % size.width) + columns.first) * in.channels), y + (k / size.width) + rows.first);
    });
  });
}

void laplacian(const NodeBuilder& node) {
  const int size = node.params().integer("size");
  if (size == 1) return emit_scaled(node, correlate_densely(node, {0, 1, 0, 1, -4, 1, 0, 1, 0}, {3, 3}));
  if (size == 3) return emit_scaled(node, correlate_densely(node, {2, 0, 2, 0, -8, 0, 2, 0, 2}, {3, 3}));
  const Pixels along_x = correlate(node, sobel_weights(size, 2), sobel_weights(size, 0));
  const Pixels along_y = correlate(node, sobel_weights(size, 0), sobel_weights(size, 2));
  const Range part = Range::of(node.image(0).type()).weighted(sobel_weights(size, 0)).weighted(sobel_weights(size, 2));
  const Halide::Type type = sum_type(node, part.weighted({1, 1}));
  emit_scaled(node, like_pixels(along_x, 2 * along_x.cost, [&](Expr i, Expr y) {
                return cast(type, along_x.element(i, y)) + cast(type, along_y.element(i, y));
              }));
}

void filter2d(const NodeBuilder& node) {
  const Tensor& kernel = node.params().tensor("kernel");
  const Size size{static_cast<int>(kernel.shape()[1]), static_cast<int>(kernel.shape()[0])};
  emit_scaled(node, correlate_densely(node, kernel.numbers(), size));
}

Verdict small_enough(const Operation& operation) {
  constexpr std::size_t max_weights = 21 * 21;
  if (operation.params.tensor("kernel").elements() <= max_weights) return Verdict::yes();
  return Verdict::no("for so large a kernel, OpenCV's Fourier transform is faster");
}

void sobel(const NodeBuilder& node) {
  const auto along = [&](const char* axis) {
    return sobel_weights(node.params().integer("size"), node.params().integer(axis));
  };
  emit_scaled(node, correlate(node, along("dx"), along("dy")));
}

void scharr(const NodeBuilder& node) {
  emit_scaled(
      node, correlate(node, scharr_weights(node.params().integer("dx")), scharr_weights(node.params().integer("dy"))));
}

void sep_filter2d(const NodeBuilder& node) {
  emit_scaled(node, correlate(node, node.params().numbers("kernel_x"), node.params().numbers("kernel_y")));
}

const bool added = add_emitter({"gaussian_blur", gaussian_blur}) &&
                   add_emitter({"box_filter", box_filter, supports_box}) && add_emitter({"sobel", sobel}) &&
                   add_emitter({"scharr", scharr}) && add_emitter({"laplacian", laplacian}) &&
                   add_emitter({"filter2d", filter2d, small_enough}) && add_emitter({"sep_filter2d", sep_filter2d});

}  // namespace
}  // namespace skerry::halide
