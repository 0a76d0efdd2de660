#include "backends/halide/compile/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace skerry::halide {
namespace {

/// Only the comparison is strict. `strict_float` would rewrite the operands too, once for each path through them.
Expr is_less(const Expr& a, const Expr& b) {
  using Halide::Internal::Call;
  return Call::make(Halide::Bool(), Call::strict_lt, {a, b}, Call::PureIntrinsic);
}

}  // namespace

Verdict gives_image(const Operation& operation) {
  return operation.output.kind() == Kind::image ? Verdict::yes() : Verdict::no("it fuses on images, not on tensors");
}

Expr number_for(const NodeBuilder& node, std::size_t input, int channel) {
  if (const Data& known = node.constant(input); !known.empty()) {
    const std::vector<double> numbers = known.tensor().numbers();
    const double number = numbers[numbers.size() == 1 ? 0 : channel];
    if (std::abs(number) <= std::numeric_limits<float>::max()) return Expr(number);
  }
  const Halide::ImageParam numbers = node.tensor(input);
  return Halide::cast<double>(numbers(Halide::min(channel, numbers.width() - 1)));
}

bool is_uniform(const NodeBuilder& node, std::size_t input) {
  const Data& known = node.constant(input);
  if (known.empty()) return node.operation().inputs[input].shape().elements() == 1;
  const std::vector<double> numbers = known.tensor().numbers();
  return std::ranges::count(numbers, numbers[0]) == std::ssize(numbers);
}

Pixels image_to_test(const NodeBuilder& node, std::size_t input) {
  Pixels image = node.image(input);
  if (!image.type().is_float() || image.in_memory()) return image;
  const Expr unknown_zero = node.width() >> 30;
  const auto hidden = [&](const Expr& value) {
    return Halide::reinterpret<float>(Halide::reinterpret<std::int32_t>(value) | unknown_zero);
  };
  // Its two forms may be kept differently, which `mapped` would undo.
  const auto hide = [&](Func& formula) {
    const std::vector<Var> at = formula.args();
    Func wrapped;
    wrapped(at) = hidden(formula(at));
    formula = wrapped;
  };
  hide(image.pixel);
  if (image.element.defined()) hide(image.element);
  return image;
}

void emit_elementwise(const NodeBuilder& node, const ElementFormula& formula, int cost) {
  const Operation& operation = node.operation();
  const std::size_t count = operation.inputs.size();
  std::vector<std::optional<Pixels>> images(count);
  bool channels_alike = true;
  for (std::size_t k = 0; k < count; ++k) {
    if (operation.inputs[k].kind() == Kind::image)
      images[k] = operation.output.dtype() == DType::f32 ? node.image(k) : image_to_test(node, k);
    channels_alike &= images[k] ? images[k]->element.defined() : is_uniform(node, k);
    if (images[k]) cost += images[k]->cost;
  }
  const auto compute = [&](int channel, const std::function<Expr(const Pixels&)>& read) {
    std::vector<Expr> in(count);
    for (std::size_t k = 0; k < count; ++k) in[k] = images[k] ? read(*images[k]) : number_for(node, k, channel);
    return saturate(type_of(operation.output.dtype()), formula(operation, in));
  };
  const int channels = operation.output.format().channels;
  const auto element = [&](Expr i, Expr y) { return compute(0, [&](const Pixels& in) { return in.element(i, y); }); };
  const auto pixel = [&](Expr x, Expr y) {
    std::vector<Expr> values(channels);
    for (int c = 0; c < channels; ++c) values[c] = compute(c, [&](const Pixels& in) { return in(x, y, c); });
    return values;
  };
  Pixels result = channels_alike ? Pixels::by_element(node.width(), node.height(), channels, element)
                                 : Pixels::by_pixel(node.width(), node.height(), pixel);
  result.cost = cost;
  node.emit(result);
}

bool add_elementwise(std::string op, ElementFormula formula, int cost) {
  auto define = [formula = std::move(formula), cost](const NodeBuilder& node) {
    emit_elementwise(node, formula, cost);
  };
  return add_emitter({.op = std::move(op), .define = std::move(define), .supports = gives_image});
}

Expr at_least(const Expr& a, const Expr& number) {
  const Halide::Type type = a.type();
  if (type.is_float()) return is_less_or_equal(saturate(type, number), a);
  const Expr most = Halide::cast<double>(type.max());
  return a >= saturate(type, Halide::Internal::simplify(Halide::ceil(number))) && !has_nan_bits(number) &&
         number <= most;
}

Expr at_most(const Expr& a, const Expr& number) {
  const Halide::Type type = a.type();
  if (type.is_float()) return is_less_or_equal(a, saturate(type, number));
  const Expr least = Halide::cast<double>(type.min());
  return a <= saturate(type, Halide::Internal::simplify(Halide::floor(number))) && !has_nan_bits(number) &&
         number >= least;
}

Expr unreassociated(const Expr& value) {
  using Halide::Internal::Call;
  return Call::make(value.type(), Call::strict_add, {value, Halide::cast(value.type(), 0)}, Call::PureIntrinsic);
}

// LLVM makes one comparison of the two.
Expr is_less_or_equal(const Expr& a, const Expr& b) {
  return a.type().is_float() ? Halide::strict_float(a < b || a == b) : a <= b;
}

Expr has_nan_bits(const Expr& value) {
  if (!value.type().is_float()) return Halide::Internal::const_false();
  if (const auto number = Halide::Internal::as_const_float(value))
    return Halide::Internal::make_bool(std::isnan(*number));
  return (Halide::reinterpret<std::int32_t>(Halide::cast<float>(value)) & 0x7fffffff) > 0x7f800000;
}

Expr lesser(const Expr& kept, const Expr& other) {
  return kept.type().is_float() ? Halide::select(is_less(other, kept), other, kept) : Halide::min(kept, other);
}

Expr greater(const Expr& kept, const Expr& other) {
  return kept.type().is_float() ? Halide::select(is_less(kept, other), other, kept) : Halide::max(kept, other);
}

}  // namespace skerry::halide
