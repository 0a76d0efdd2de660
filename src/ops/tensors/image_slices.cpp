// Indexing an image gives an image. `frame[10:-10, ::-1, 0]` lowers to a flip, a slice and a channel.
#include "ops/tensors/image_slices.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "core/selections.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/tensors/rules.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry::tensors {
namespace {

using Is = Subscript::Is;

[[noreturn]] void refuse_subscripts() {
  refuse(
      "an image takes slices of its rows and columns, and a number, a slice or a list for its channels; for other "
      "indices, make it a tensor with to_array");
}

bool takes_all(const Subscript& slice) {
  return slice.is == Is::slice && slice.start.value_or(0) == 0 && !slice.stop && slice.step == 1;
}

/// One subscript each for rows, columns and channels. A gray image has two axes, and may be given a third.
std::vector<Subscript> by_axis(std::span<const Subscript> given, bool gray) {
  std::vector<Subscript> axes(given.begin(), given.end());
  const bool adds_axis = gray && axes.size() > 1 && axes.back().is == Is::new_axis;
  if (adds_axis) axes.pop_back();
  if (const auto dots = std::ranges::find(axes, Is::ellipsis, &Subscript::is); dots != axes.end()) {
    const std::ptrdiff_t missing = std::max<std::ptrdiff_t>((gray ? 2 : 3) - (std::ssize(axes) - 1), 0);
    axes.insert(axes.erase(dots), missing, {});
  }
  if (axes.size() > 3 || (adds_axis && axes.size() != 2)) refuse_subscripts();
  axes.resize(3);
  if (axes[0].is != Is::slice || axes[1].is != Is::slice) refuse_subscripts();
  return axes;
}

std::vector<int> chosen_channels(const Subscript& subscript, std::span<const Value> inputs) {
  const int count = inputs[0].type().format().channels;
  std::vector<int> channels;
  const auto choose = [&](std::int64_t index) { channels.push_back(static_cast<int>(checked_index(index, count, 2))); };
  if (subscript.is == Is::integer) {
    choose(*subscript.start);
  } else if (subscript.is == Is::slice) {
    const Range range = subscript.range(count);
    for (std::int64_t i = 0; i < range.count; ++i) choose(range.first + (i * range.step));
  } else {
    const Tensor* list = subscript.is == Is::tensor && inputs.size() == 2 ? constant_of(inputs[1]) : nullptr;
    if (!list || list->shape().size() > 1 || is_float(list->dtype()) || list->dtype() == DType::boolean)
      refuse_subscripts();
    for (const double index : list->numbers()) choose(static_cast<std::int64_t>(std::clamp(index, -1e18, 1e18)));
  }
  if (channels.empty() || channels.size() > 4)
    refuse("the index gives {} channels, and an image holds 1 to 4; make it a tensor with to_array", channels.size());
  return channels;
}

/// The colour that the chosen channels spell, as "rgb" for those of "bgr" in reverse.
std::optional<Color> colour_of(Color source, std::span<const int> channels) {
  if (source == Color::gray || source == Color::plain) return std::nullopt;
  std::string name;
  for (const int channel : channels) name += to_string(source)[channel];
  for (const Color color : {Color::bgr, Color::rgb, Color::bgra, Color::rgba, source})
    if (name == to_string(color)) return color;
  return std::nullopt;
}

Value with_channels(const Value& image, std::span<const int> channels) {
  if (channels.size() == 1) return extract_channel(image, channels[0]);
  std::vector<Value> planes;
  planes.reserve(channels.size());
  for (const int channel : channels) planes.push_back(extract_channel(image, channel));
  return merge(planes, colour_of(image.type().format().color, channels));
}

/// Turns a slice that runs backwards into the same slice of the flipped image. Returns whether it did.
bool turn_forwards(Subscript& slice) {
  if (slice.step > 0) return false;
  slice.step = -slice.step;
  if (slice.start) slice.start = -1 - *slice.start;
  if (slice.stop) slice.stop = -1 - *slice.stop;
  return true;
}

std::pair<Range, Range> rows_and_columns(const Operation& operation) {
  const Size size = image_input(operation).size();
  return {image_slice(operation.params, "rows").range(size.height),
          image_slice(operation.params, "columns").range(size.width)};
}

Type sliced_type(const Operation& operation) {
  const auto [rows, columns] = rows_and_columns(operation);
  if (rows.count == 0 || columns.count == 0)
    refuse("the slice has no {}, and a picture needs at least one pixel; widen the slice",
           rows.count == 0 ? "rows" : "columns");
  return Type::image(operation.inputs[0].format(), {static_cast<int>(columns.count), static_cast<int>(rows.count)});
}

/// Each pixel's centre goes to that of the pixel that it was taken from.
Transform slice_to_input(const Operation& operation) {
  const auto [rows, columns] = rows_and_columns(operation);
  const Size size = operation.inputs[0].size();
  const auto extent = [](const Range& range) { return static_cast<double>(range.count * range.step); };
  const auto edge = [](const Range& range) { return static_cast<double>((2 * range.first) + 1 - range.step) / 2; };
  return {{extent(columns) / size.width, 0, edge(columns) / size.width, 0, extent(rows) / size.height,
           edge(rows) / size.height, 0, 0, 1}};
}

const Op& slice_image_op = define_shadowable_op({
    .name = "slice_image",
    .doc = "Slices an image's rows and columns.",
    .params = {{.name = "rows", .kind = ParamKind::text}, {.name = "columns", .kind = ParamKind::text}},
    .infer = sliced_type,
    .internal = true,
    .geometry = Geometry::moved,
    .to_input = slice_to_input,
});

/// An axis keeps its whole length ahead unless both ends of its slice count from the start.
Hoisted split_slice(const Operation& slice, Size radius) {
  Hoisted hoisted{slice, slice};
  for (const auto& [name, margin] : {std::pair{"rows", radius.height}, {"columns", radius.width}}) {
    Subscript ahead;
    Subscript behind = image_slice(slice.params, name);
    const std::int64_t start = behind.start.value_or(0);
    if (start >= 0 && start < behind.stop.value_or(max_side) && behind.stop.value_or(0) < max_side) {
      ahead.start = std::max<std::int64_t>(start - margin, 0);
      behind.start = start - *ahead.start;
      if (behind.stop) {
        ahead.stop = *behind.stop + margin;
        *behind.stop -= *ahead.start;
      }
    }
    hoisted.ahead.params.set(name, slice_pattern(ahead));
    hoisted.behind->params.set(name, slice_pattern(behind));
  }
  return radius == Size{0, 0} ? Hoisted{slice} : hoisted;
}

const bool added = add_selection(
    slice_image_op, {[](const Operation&, const Footprint& it) { return it.radius.has_value(); }, split_slice});

}

Value index_image(std::span<const Subscript> subscripts, std::span<const Value> inputs) {
  std::vector<Value> packed(inputs.begin(), inputs.end());
  Value image = packed[0] = as_packed(inputs[0]);
  expect_pixel_dtype(image.type());
  std::vector<Subscript> axes = by_axis(subscripts, image.type().format().channels == 1);
  const bool vertical = turn_forwards(axes[0]);
  const bool horizontal = turn_forwards(axes[1]);
  if (vertical || horizontal) image = flip(image, !vertical ? "horizontal" : (horizontal ? "both" : "vertical"));
  if (!takes_all(axes[0]) || !takes_all(axes[1]))
    image =
        step("skerry:slice_image", {image}, {{"rows", slice_pattern(axes[0])}, {"columns", slice_pattern(axes[1])}});
  return takes_all(axes[2]) ? image : with_channels(image, chosen_channels(axes[2], packed));
}

}
