#include "backends/halide/compile/elementwise.hpp"

#include <algorithm>

namespace skerry::halide {

Verdict gives_image(const Operation& operation) {
  return operation.output.kind() == Kind::image ? Verdict::yes() : Verdict::no("it fuses on images, not on tensors");
}

Expr number_for(const NodeBuilder& node, std::size_t input, int channel) {
  if (const Data& known = node.constant(input); !known.empty()) {
    const std::vector<double> numbers = known.tensor().numbers();
    return Expr(numbers[numbers.size() == 1 ? 0 : channel]);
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

void emit_elementwise(const NodeBuilder& node, const ElementFormula& formula, int cost) {
  const Operation& operation = node.operation();
  const std::size_t count = operation.inputs.size();
  std::vector<std::optional<Pixels>> images(count);
  bool channels_alike = true;
  for (std::size_t k = 0; k < count; ++k) {
    if (operation.inputs[k].kind() == Kind::image) images[k] = node.image(k);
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
  if (type.is_float()) return Halide::strict_float(a >= saturate(type, number));
  return a >= saturate(type, Halide::Internal::simplify(Halide::ceil(number))) &&
         number <= Halide::cast<double>(type.max());
}

Expr at_most(const Expr& a, const Expr& number) {
  const Halide::Type type = a.type();
  if (type.is_float()) return Halide::strict_float(a <= saturate(type, number));
  return a <= saturate(type, Halide::Internal::simplify(Halide::floor(number))) &&
         number >= Halide::cast<double>(type.min());
}

}  // namespace skerry::halide
