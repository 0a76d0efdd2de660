// Emitters of comparisons, thresholds, bitwise ops, `select` and `lut`, and of splitting and merging channels.

#include <cmath>

#include "backends/halide/compile/elementwise.hpp"
#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/lookup.hpp"
#include "backends/halide/load/tables.hpp"
#include "ops/image_rules.hpp"

namespace skerry::halide {
namespace {

using In = const std::vector<Expr>&;

Expr as_mask(const Expr& holds) {
  return Halide::select(holds, Halide::cast<std::uint8_t>(255), Halide::cast<std::uint8_t>(0));
}

void add_bitwise(std::string op, Expr (*combine)(In bits)) {
  add_elementwise(std::move(op), [combine](const Operation& operation, In in) {
    const Halide::Type type = type_of(operation.output.dtype());
    std::vector<Expr> bits;
    bits.reserve(in.size());
    for (const Expr& operand : in)
      bits.push_back(Halide::reinterpret(Halide::UInt(type.bits()), saturate(type, operand)));
    return Halide::reinterpret(type, combine(bits));
  });
}

/// a <= b and a >= b. With NaN, neither holds.
std::pair<Expr, Expr> order(const Expr& a, const Expr& b) {
  if (is_number(b)) return {at_most(a, b), at_least(a, b)};
  if (is_number(a)) return {at_least(b, a), at_most(b, a)};
  return {is_less_or_equal(a, b), is_less_or_equal(b, a)};
}

Expr above(const Expr& a, const Expr& b) {
  const Halide::Type type = is_number(a) ? b.type() : a.type();
  if (type.is_float()) return Halide::strict_float(saturate(type, a) > saturate(type, b));
  return !order(a, b).first && !has_nan_bits(a) && !has_nan_bits(b);
}

Expr compare(const Operation& operation, In in) {
  const std::string& relation = operation.params.text("relation");
  if (relation == "gt") return as_mask(above(in[0], in[1]));
  if (relation == "lt") return as_mask(above(in[1], in[0]));
  const auto [not_more, not_less] = order(in[0], in[1]);
  if (relation == "le") return as_mask(not_more);
  if (relation == "ge") return as_mask(not_less);
  return as_mask(relation == "eq" ? not_more && not_less : !(not_more && not_less));
}

Expr threshold(const Operation& operation, In in) {
  const Halide::Type type = in[0].type();
  const std::string& kind = operation.params.text("type");
  const Expr zero = Halide::cast(type, 0);
  const Expr most = saturate(type, Expr(operation.params.number("max")));
  const Expr is_above = above(in[0], in[1]);
  if (kind == "binary") return Halide::select(is_above, most, zero);
  if (kind == "binary_inv") return Halide::select(is_above, zero, most);
  if (kind == "to_zero") return Halide::select(is_above, in[0], zero);
  if (kind == "to_zero_inv") return Halide::select(is_above, zero, in[0]);
  if (type.is_float()) return lesser(in[0], saturate(type, in[1]));
  return Halide::min(in[0], Halide::select(has_nan_bits(in[1]), type.max(), saturate(type, Halide::floor(in[1]))));
}

void in_range(const NodeBuilder& node) {
  const Pixels in = image_to_test(node, 0);
  const auto bound = [&](const char* name, int channel) {
    const double number = per_channel(node.params().numbers(name), in.channels, name)[channel];
    return Expr(in.type().is_float() ? number : std::rint(number));
  };
  Pixels mask = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    Expr within = Halide::Internal::const_true();
    for (int c = 0; c < in.channels; ++c)
      within = within && at_least(in(x, y, c), bound("low", c)) && at_most(in(x, y, c), bound("high", c));
    return std::vector{as_mask(within)};
  });
  mask.cost = in.channels * (in.cost + 2);
  node.emit(mask);
}

void lut(const NodeBuilder& node) {
  const Halide::ImageParam table = node.tensor(1);
  const int columns = static_cast<int>(node.operation().inputs[1].shape().elements() / 256);
  const auto at_once = [&](const Expr& level) { return byte_of_table(node.stages().target(), table, level); };
  if (columns == 1 && at_once(Halide::cast<std::uint8_t>(0))) {
    // The call spills every register, so it gets a loop of its own, with the longest vectors.
    const Pixels given = node.image(0);
    const Pixels levels = given.cost <= 1 && given.element.defined() ? given : node.stages().keep(given, Keep::row);
    Pixels entries = levels.mapped([&](Expr level) { return *at_once(level); }, 16);
    entries.lanes = max_lanes;
    return node.emit(node.is_only_written() ? entries : node.stages().keep(entries, Keep::row));
  }
  const auto entry = [&](const Expr& level, int column) -> Expr {
    return table((Halide::cast<int>(level) * columns) + column);
  };
  node.emit(look_up(node.stages(), node.image(0), entry, columns > 1));
}

void extract_channel(const NodeBuilder& node) {
  const Pixels in = node.image(0);
  const int channel = node.params().integer("channel");
  Pixels one =
      Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) { return std::vector{in(x, y, channel)}; });
  one.cost = in.cost + 1;
  node.emit(one);
}

void merge(const NodeBuilder& node) {
  int cost = 0;
  Pixels merged = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> channels;
    for (std::size_t k = 0; k < node.operation().inputs.size(); ++k) {
      const Pixels in = node.image(k);
      for (int c = 0; c < in.channels; ++c) channels.push_back(in(x, y, c));
      cost = std::max(cost, in.cost);
    }
    return channels;
  });
  merged.cost = cost + 1;
  node.emit(merged);
}

const bool added = [] {
  add_bitwise("bitwise_and", [](In bits) { return bits[0] & bits[1]; });
  add_bitwise("bitwise_or", [](In bits) { return bits[0] | bits[1]; });
  add_bitwise("bitwise_xor", [](In bits) { return bits[0] ^ bits[1]; });
  add_bitwise("bitwise_not", [](In bits) { return ~bits[0]; });
  add_elementwise("compare", compare);
  add_elementwise("select", [](const Operation& operation, In in) {
    const Halide::Type type = type_of(operation.output.dtype());
    return Halide::select(in[0] != 0, saturate(type, in[1]), saturate(type, in[2]));
  });
  add_elementwise("threshold", threshold);
  add_emitter({.op = "in_range", .define = in_range});
  add_emitter({.op = "lut", .define = lut});
  add_emitter({.op = "extract_channel", .define = extract_channel});
  return add_emitter({.op = "merge", .define = merge});
}();

}  // namespace
}  // namespace skerry::halide
