#include "ops/tensors/indexing.hpp"

#include <algorithm>
#include <charconv>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/tensors/permuted.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::tensors {
namespace {

using Is = Subscript::Is;

/// Gives what stands before the separator, and removes both from `text`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.empty()) return std::nullopt;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    refuse("'{}' is no index; give a whole number that fits in 64 bits", text);
  // No axis is this long, and sums of two such numbers cannot overflow.
  constexpr std::int64_t far = std::int64_t{1} << 60;
  return std::clamp(number, -far, far);
}

Subscript parse_subscript(std::string_view text) {
  if (text == "...") return {Is::ellipsis};
  if (text == "None") return {Is::new_axis};
  if (text == "$") return {Is::tensor};
  if (text == "?") return {Is::mask};
  if (text.empty()) refuse("an index is missing between two commas");
  if (text.find(':') == std::string_view::npos) return {Is::integer, parse_integer(text)};
  Subscript slice;
  slice.start = parse_integer(take_until(text, ':'));
  slice.stop = parse_integer(take_until(text, ':'));
  slice.step = parse_integer(text).value_or(1);
  if (slice.step == 0) refuse("a slice's step cannot be 0");
  return slice;
}

bool is_boolean(const Type& type) { return type.kind() == Kind::tensor && type.dtype() == DType::boolean; }

/// Checks that the inputs are those of the pattern. Returns how many of the tensor's axes the pattern names.
std::size_t named_axes(std::span<const Subscript> subscripts, std::span<const Type> inputs) {
  std::size_t axes = 0;
  std::size_t input = 1;
  for (const Subscript& subscript : subscripts) {
    if (subscript.is == Is::integer || subscript.is == Is::slice) ++axes;
    if (subscript.is != Is::tensor && subscript.is != Is::mask) continue;
    if (input < inputs.size()) {
      const Type& index = inputs[input];
      if (index.kind() != Kind::tensor || is_float(index.dtype()))
        refuse("an index must be a tensor of integers or booleans, not {}; cast it to i64, or compare it with a number",
               to_string(index));
      axes += is_boolean(index) ? index.shape().size() : 1;
    }
    input += subscript.is == Is::mask ? 2 : 1;
  }
  if (input != inputs.size()) refuse("the pattern takes {} index tensors, not {}", input - 1, inputs.size() - 1);
  return axes;
}

/// Walks along the subscripts and the tensor's axes together.
class Selector {
 public:
  Selector(std::span<const Subscript> subscripts, std::span<const Type> inputs)
      : inputs_(inputs), shape_(expect_tensor(inputs[0]).shape()), strides_(shape_) {
    const std::size_t named = named_axes(subscripts, inputs);
    if (named > shape_.size())
      refuse("too many indices: they are for {} ax{}s, and the tensor has {}", named, named == 1 ? 'i' : 'e',
             shape_.size());
    std::int64_t stride = shape_.elements() > 0 ? 1 : 0;
    for (std::size_t axis = shape_.size(); axis-- > 0; stride *= shape_[axis]) strides_[axis] = stride;

    // NumPy puts the axes of the index tensors where those stand, if they and the integers stand side by side. If not,
    // it puts them first.
    int runs = 0;
    bool in_run = false;
    for (const Subscript& subscript : subscripts) {
      const bool advanced = subscript.is == Is::integer || subscript.is == Is::tensor || subscript.is == Is::mask;
      if (advanced && !in_run) place_ = ++runs == 1 ? kept_.size() : 0;
      in_run = advanced;
      take(subscript, shape_.size() - named);
    }
    while (axis_ < shape_.size()) take({}, 0);
  }

  Selection finish() {
    selection_.first_looked_up = place_;
    selection_.last_looked_up = place_ + looked_up_.size();
    for (std::size_t axis = 0; axis < kept_.size() + looked_up_.size(); ++axis) {
      const bool looked_up = axis >= place_ && axis < selection_.last_looked_up;
      const std::size_t kept = axis < place_ ? axis : axis - looked_up_.size();
      selection_.shape.push_back(looked_up ? looked_up_[axis - place_] : kept_[kept]);
      selection_.strides.push_back(looked_up ? 0 : kept_strides_[kept]);
    }
    return std::move(selection_);
  }

 private:
  void take(const Subscript& subscript, std::size_t unnamed) {
    switch (subscript.is) {
      case Is::integer:
        // The stack of an empty list has no rows, and no length for an axis that its entries leave open.
        if (shape_[axis_] != any_size && (shape_[axis_] > 0 || std::ranges::count(kept_, 0) == 0))
          selection_.offset += checked_index(*subscript.start, shape_[axis_], axis_) * strides_[axis_];
        ++axis_;
        return;
      case Is::slice: {
        const Range range = subscript.range(shape_[axis_]);
        selection_.offset += range.first * strides_[axis_];
        return keep(range.count, range.step * strides_[axis_++]);
      }
      case Is::ellipsis:
        for (std::size_t i = 0; i < unnamed; ++i) take({}, 0);
        return;
      case Is::new_axis:
        return keep(1, 0);
      default:
        if (is_boolean(inputs_[input_])) return take_mask(subscript.is == Is::mask);
        look_up(inputs_[input_].shape(), {input_, axis_, shape_[axis_], strides_[axis_]});
        ++input_;
        ++axis_;
    }
  }

  /// The masked axes are packed, so they act as one axis, on which the positions are indices.
  void take_mask(bool has_positions) {
    const Shape& mask = inputs_[input_++].shape();
    const Shape masked = axes_between(shape_, axis_, axis_ + mask.size());
    if (!Type::tensor(DType::boolean, masked).admits(Type::tensor(DType::boolean, mask)))
      refuse("a mask of shape {} does not fit the tensor, which has {} from axis {} on", to_string(mask),
             to_string(masked), axis_);
    const std::int64_t stride = mask.empty() ? 0 : strides_[axis_ + mask.size() - 1];
    look_up(has_positions ? inputs_[input_].shape() : Shape{any_size}, {input_, axis_, masked.elements(), stride});
    input_ += has_positions ? 1 : 0;
    axis_ += mask.size();
  }

  void keep(std::int64_t length, std::int64_t stride) {
    kept_.push_back(length);
    kept_strides_.push_back(stride);
  }

  void look_up(const Shape& shape, const Selection::Lookup& lookup) {
    looked_up_ = broadcast(looked_up_, shape);
    selection_.lookups.push_back(lookup);
  }

  std::span<const Type> inputs_;
  const Shape& shape_;
  Shape strides_;
  std::size_t axis_ = 0;
  std::size_t input_ = 1;
  /// The result's axes that come from slices and `None`, and those that come from index tensors.
  Shape kept_;
  Shape kept_strides_;
  Shape looked_up_;
  std::size_t place_ = 0;
  Selection selection_;
};

Type indexed_type(const Operation& operation) {
  const Selection selection = selection_of(parse_pattern(operation.params.text("pattern")), operation.inputs);
  return Type::tensor(operation.inputs[0].dtype(), selection.shape);
}

Value index_list(std::span<const Subscript> subscripts, std::span<const Value> inputs) {
  const Subscript& first = subscripts[0];
  const auto take = [&](const Value& at) { return step("skerry:take", {inputs[0], {"at", at}}); };
  if (subscripts.size() == 1) {
    if (first.is == Is::integer && *first.start >= 0) return step("pick", {inputs[0]}, {{"index", *first.start}});
    if (first.is == Is::integer) return take(integer_literal(static_cast<double>(*first.start)));
    if (first.is == Is::tensor && inputs.size() == 2) return take(inputs[1]);
    if (first.is == Is::slice)
      return take(step("skerry:slice_positions", {inputs[0]}, {{"slice", slice_pattern(first)}}));
  }
  refuse("a list takes one number, one slice, or one tensor of indices or booleans");
}

/// A mask's size is known only after the run. So finding its positions is an op of its own, which ends an island, and
/// which all uses of the mask share.
std::optional<Value> with_positions(const Operation& operation, std::span<const Value> inputs) {
  std::string pattern = operation.params.text("pattern");
  std::vector<Argument> arguments{inputs[0]};
  std::size_t input = 1;
  for (char& letter : pattern) {
    if (letter == '?') return std::nullopt;
    if (letter != '$') continue;
    const Value& index = inputs[input++];
    arguments.emplace_back(index);
    if (!is_boolean(index.type())) continue;
    arguments.emplace_back(step("skerry:true_positions", {index}));
    letter = '?';
  }
  if (arguments.size() == inputs.size()) return std::nullopt;
  return step("skerry:index", std::move(arguments), {{"pattern", pattern}});
}

std::optional<Value> lower_index(const Operation& operation, std::span<const Value> inputs) {
  const std::vector<Subscript> subscripts = parse_pattern(operation.params.text("pattern"));
  const Type& indexed = inputs[0].type();
  if (indexed.kind() == Kind::image) return index_image(subscripts, inputs);
  if (indexed.is_list() && indexed.kind() != Kind::tensor) return index_list(subscripts, inputs);
  // Its 0 and 255 would be read as positions.
  if (std::ranges::count(operation.inputs, Kind::image, &Type::kind) > 0)
    refuse("an image is no index; for a mask write to_array(mask) != 0, and for positions to_array(image)");
  selection_of(subscripts, operation.inputs);
  if (auto moved = index_before_permute(subscripts, inputs)) return moved;
  return with_positions(operation, inputs);
}

const Op& index_op = define_shadowable_op({
    .name = "index",
    .doc = "NumPy's indexing.",
    .ports = {{.doc = "The value, and then its index tensors.", .max = Port::many}},
    .params = {{.name = "pattern", .kind = ParamKind::text, .doc = "As in 0,4::,...,None,$."}},
    .infer = indexed_type,
    .lower = lower_index,
    .internal = true,
    .promotes = true,
});

const Op& slice_positions_op = define_shadowable_op({
    .name = "slice_positions",
    .doc = "The indices that a slice takes of a list.",
    .ports = {{.whole = true}},
    .params = {{.name = "slice", .kind = ParamKind::text}},
    .infer = [](const Operation&) { return Type::tensor(DType::i64, {any_size}); },
    .sized_by_data = true,
    .internal = true,
    .may_skip = true,
});

const Op& true_positions_op = define_shadowable_op({
    .name = "true_positions",
    .doc = "The flat indices of the booleans that are true.",
    .infer = [](const Operation&) { return Type::tensor(DType::i64, {any_size}); },
    .sized_by_data = true,
    .internal = true,
});

}

Range Subscript::range(std::int64_t length) const {
  if (length == any_size) return {.count = any_size};
  const std::int64_t least = step > 0 ? 0 : -1;
  const std::int64_t most = length + least;
  const auto place = [&](std::int64_t index) { return std::clamp(index < 0 ? index + length : index, least, most); };
  const std::int64_t first = start ? place(*start) : (step > 0 ? least : most);
  const std::int64_t end = stop ? place(*stop) : (step > 0 ? most : least);
  const std::int64_t distance = step > 0 ? end - first : first - end;
  if (distance <= 0) return {};
  const std::int64_t count = ((distance - 1) / std::abs(step)) + 1;
  return {first, count, count == 1 ? 1 : step};
}

std::vector<Subscript> parse_pattern(std::string_view pattern) {
  std::vector<Subscript> subscripts;
  subscripts.reserve(Shape::max_rank);
  do {
    subscripts.push_back(parse_subscript(take_until(pattern, ',')));
  } while (!pattern.empty());
  if (std::ranges::count(subscripts, Is::ellipsis, &Subscript::is) > 1) refuse("an index may have one '...' at most");
  return subscripts;
}

std::string slice_pattern(const Subscript& slice) {
  const auto text = [](std::optional<std::int64_t> bound) { return bound ? std::to_string(*bound) : ""; };
  return fmt::format("{}:{}:{}", text(slice.start), text(slice.stop), slice.step);
}

std::int64_t checked_index(std::int64_t index, std::int64_t length, std::size_t axis) {
  if (index < -length || index >= length)
    refuse("the index {} is out of range for axis {}, whose length is {}", index, axis, length);
  return index < 0 ? index + length : index;
}

Selection selection_of(std::span<const Subscript> subscripts, std::span<const Type> inputs) {
  return Selector(subscripts, inputs).finish();
}

}
