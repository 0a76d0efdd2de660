#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;

Verdict of_image(const Operation& operation) {
  return operation.inputs[0].kind() == Kind::image ? Verdict::yes() : Verdict::no("it fuses on images, not on tensors");
}

void emit_reduction(const NodeBuilder& node, Merge merge, const std::function<Expr(Expr)>& term) {
  const bool per_channel = !node.operation().output.shape().empty();
  node.emit_partial(fold_strip(node.stages(), node.stored(0), node.strip(), merge, per_channel, term), merge);
}

/// One lane takes a row's every eighth element or fewer, so 32 bits hold its sum for rows of a quarter of a million
/// pixels.
Expr summand(const Expr& value) { return value.type().bits() <= 16 ? cast<std::int32_t>(value) : cast<double>(value); }
Expr itself(const Expr& value) { return value; }
Expr size_of_element(const Expr& value) { return value.type().is_uint() ? value : Halide::abs(value); }

void norm(const NodeBuilder& node) {
  const std::string& kind = node.params().text("norm");
  if (kind == "inf") return emit_reduction(node, Merge::max, size_of_element);
  if (kind == "l1") return emit_reduction(node, Merge::sum, [](Expr value) { return summand(size_of_element(value)); });
  emit_reduction(node, Merge::root_of_sum, [](Expr value) {
    return value.type().bits() == 8 ? summand(Halide::widening_mul(value, value))
                                    : cast<double>(value) * cast<double>(value);
  });
}

void count_non_zero(const NodeBuilder& node) {
  emit_reduction(node, Merge::sum, [](Expr value) { return cast<std::uint16_t>(Halide::strict_float(value != 0)); });
}

Verdict counts_levels(const Operation& operation) {
  const Params& params = operation.params;
  if (operation.inputs[0].dtype() == DType::u8 && params.integer("bins") == 256 && params.number("low") == 0 &&
      params.number("high") == 256)
    return Verdict::if_fused("alone, OpenCV counts as fast");
  return Verdict::no("it fuses only with one bin for each level of u8");
}

void histogram(const NodeBuilder& node) {
  node.emit_partial(count_levels(node.stages(), node.stored(0), node.strip()), Merge::sum);
}

bool add_fold(std::string op, Merge merge, Expr (*term)(const Expr&)) {
  return add_emitter({std::move(op), [=](const NodeBuilder& node) { emit_reduction(node, merge, term); }, of_image});
}

const bool added = add_fold("reduce_sum", Merge::sum, summand) && add_fold("reduce_mean", Merge::mean, summand) &&
                   add_fold("reduce_min", Merge::min, itself) && add_fold("reduce_max", Merge::max, itself) &&
                   add_emitter({"reduce_norm", norm, of_image}) &&
                   add_emitter({"count_non_zero", count_non_zero, of_image}) &&
                   add_emitter({"histogram", histogram, counts_levels});

}  // namespace
}  // namespace skerry::halide
