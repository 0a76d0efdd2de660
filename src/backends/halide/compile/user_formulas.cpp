// `define_formula`: makes an emitter from a user's expression for one element.

#include <algorithm>

#include "backends/halide/compile/elementwise.hpp"
#include "backends/halide/compile/windows.hpp"
#include "backends/halide/load/tables.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/image_rules.hpp"
#include "skerry/halide.hpp"

namespace skerry::halide {
namespace {

constexpr int max_radius = 15;

/// Gives a formula the elements that it reads, for one channel. It notes whether one expression serves all channels.
class FormulaReader final : public Neighborhood {
 public:
  /// Without a channel, `x` counts elements.
  FormulaReader(const NodeBuilder& node, const Formula& formula, const std::vector<std::optional<Pixels>>& images,
                Expr x, Expr y, std::optional<int> channel)
      : node_(node), formula_(formula), images_(images), x_(std::move(x)), y_(std::move(y)), channel_(channel) {}

  bool serves_all_channels() const { return alike_; }

  Expr at(std::size_t input, int dx, int dy) const override {
    const std::optional<Pixels>& image = checked(input, dx, dy);
    const int channels = node_.operation().output.format().channels;
    if (!channel_ && !image && is_uniform(node_, input))
      return saturate(Halide::Float(32), number_for(node_, input, 0));
    if (!channel_ && image && image->element.defined() && image->channels == channels)
      return image->element(x_ + (dx * channels), y_ + dy);
    return in_channel(input, image && image->channels == 1 ? 0 : channel(), dx, dy);
  }

  Expr in_channel(std::size_t input, int channel, int dx, int dy) const override {
    alike_ = false;
    const std::optional<Pixels>& image = checked(input, dx, dy);
    const std::int64_t count = image ? image->channels : node_.operation().inputs[input].shape().elements();
    if (channel < 0 || (channel >= count && (image || count != 1)))
      refuse("the formula of '{}' reads channel {} of input {}, which has {}", formula_.op, channel, input, count);
    return image ? (*image)(x_ + dx, y_ + dy, channel) : saturate(Halide::Float(32), number_for(node_, input, channel));
  }

  int channel() const override {
    alike_ = false;
    return channel_.value_or(0);
  }

 private:
  const std::optional<Pixels>& checked(std::size_t input, int dx, int dy) const {
    if (input >= images_.size())
      refuse("the formula of '{}' reads input {}, but the inputs are 0 to {}", formula_.op, input, images_.size() - 1);
    if (const int distance = std::max(std::abs(dx), std::abs(dy)); distance > formula_.radius)
      refuse("the formula of '{}' reads {} pixels away; set its radius to {}", formula_.op, distance, distance);
    return images_[input];
  }

  const NodeBuilder& node_;
  const Formula& formula_;
  const std::vector<std::optional<Pixels>>& images_;
  Expr x_;
  Expr y_;
  std::optional<int> channel_;
  mutable bool alike_ = true;
};

void define(const NodeBuilder& node, const Formula& formula, const Border& border) {
  const Operation& operation = node.operation();
  std::vector<std::optional<Pixels>> images(operation.inputs.size());
  int cost = 4 * (1 + (2 * formula.radius)) * (1 + (2 * formula.radius));
  for (std::size_t k = 0; k < images.size(); ++k) {
    if (operation.inputs[k].kind() != Kind::image) continue;
    images[k] = formula.radius > 0 ? node.bordered(k, border, formula.radius) : node.image(k);
    cost += images[k]->cost;
  }
  node.table(size_check_table);
  node.stages().add_halo(2 * formula.radius);

  bool alike = true;
  const auto compute = [&](const Expr& x, const Expr& y, std::optional<int> channel) {
    const FormulaReader reader(node, formula, images, x, y, channel);
    const Expr value = formula.element(operation, reader);
    if (!value.defined()) refuse("the formula of '{}' gave no expression", formula.op);
    alike &= reader.serves_all_channels();
    return saturate(type_of(operation.output.dtype()), value);
  };
  const int channels = operation.output.format().channels;
  Pixels result =
      Pixels::by_element(node.width(), node.height(), channels, [&](Expr i, Expr y) { return compute(i, y, {}); });
  if (!alike) {
    result = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
      std::vector<Expr> values(channels);
      for (int c = 0; c < channels; ++c) values[c] = compute(x, y, c);
      return values;
    });
  }
  result.cost = cost;
  node.emit(result);
}

Verdict fits_a_formula(const Operation& operation) {
  const auto packed = [](const Type& type) { return type.kind() == Kind::image && !type.format().planar(); };
  const auto numbers = [](const Type& type) { return type.kind() == Kind::tensor && type.shape().elements() > 0; };
  if (packed(operation.output) && std::ranges::any_of(operation.inputs, packed) &&
      std::ranges::all_of(operation.inputs, [&](const Type& type) { return packed(type) || numbers(type); }))
    return Verdict::yes();
  return Verdict::no("a formula takes packed images and numbers, and gives a packed image; use convert_color first");
}

}  // namespace
}  // namespace skerry::halide

namespace skerry {

void define_formula(Formula formula) {
  const Op& described_op = find_op(formula.op);
  const std::string& op = described_op.name;
  if (!formula.element) refuse("the formula of '{}' needs a function for its element", op);
  if (formula.radius < 0 || formula.radius > halide::max_radius)
    refuse("the formula of '{}' has a radius of {}; it must be 0 to {}", op, formula.radius, halide::max_radius);
  const std::array described{border_param("reflect_101")};
  const halide::Border border = halide::border_of(check_params(described, {{"border", formula.border}}));
  auto define = [formula = std::move(formula), border](const halide::NodeBuilder& node) {
    halide::define(node, formula, border);
  };
  if (!halide::add_emitter({.op = kernel_key(described_op),
                            .define = std::move(define),
                            .supports = halide::fits_a_formula,
                            .from_user = true}))
    refuse("'{}' has a formula already; define an op under another name", op);
}

}  // namespace skerry
