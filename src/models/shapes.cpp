#include "models/shapes.hpp"

#include <algorithm>
#include <optional>

#include "core/fail.hpp"

namespace skerry {
namespace {

bool has_name(const ModelPort& port, const std::string& name) {
  return port.name == name || std::ranges::count(port.aliases, name) > 0;
}

template <class T>
const T* entry_for(const ModelPort& port, const std::map<std::string, T>& entries) {
  for (const auto& [name, entry] : entries)
    if (has_name(port, name)) return &entry;
  return nullptr;
}

void check_reshape(std::span<const ModelPort> inputs, const std::string& name, const Shape& shape) {
  if (std::ranges::none_of(inputs, [&](const ModelPort& port) { return has_name(port, name); })) {
    std::vector<std::string> names;
    for (const ModelPort& port : inputs) names.push_back(port.name);
    refuse("`reshape` names an input '{}' that it lacks; {}", name, suggestion(name, names));
  }
  if (std::ranges::any_of(shape, [](std::int64_t axis) { return axis < 1 && axis != any_size; }))
    refuse("`reshape` of '{}' is {}; a length is at least 1, or -1 to leave it free", name, to_string(shape));
}

/// The axis of an image's rows, which that of its columns follows. Nothing if the shape does not tell.
std::optional<std::size_t> rows_axis(const Shape& shape, const Params& params) {
  if (shape.size() != 3 && shape.size() != 4) return std::nullopt;
  const auto holds_channels = [&](std::size_t axis) { return shape[axis] == 1 || shape[axis] == 3; };
  const std::size_t first = shape.size() - 3;
  const std::string layout = params.has("layout") ? params.text("layout") : "";
  if (layout != "nhwc" && holds_channels(first)) return first + 1;
  if (layout != "nchw" && holds_channels(first + 2)) return first;
  return std::nullopt;
}

void apply_size(Shape& shape, const Params& params) {
  const auto rows = rows_axis(shape, params);
  const ParamValue::Variant& size = params["size"].variant();
  std::vector<double> sides;
  if (const auto* side = std::get_if<double>(&size)) sides = {*side};
  if (const auto* both = std::get_if<std::vector<double>>(&size)) sides = *both;
  // `to_tensor` says what is wrong with any other size.
  constexpr double longest = 1 << 16;
  const auto is_side = [](double side) { return side >= 1 && side <= longest; };
  if (!rows || sides.empty() || !std::ranges::all_of(sides, is_side)) return;
  // Free axes take the size as they are, in a compiled model too.
  if (shape[*rows] == any_size && shape[*rows + 1] == any_size) return;
  shape[*rows] = static_cast<std::int64_t>(sides.back());
  shape[*rows + 1] = static_cast<std::int64_t>(sides.front());
}

}  // namespace

std::vector<Shape> shapes_of(std::span<const ModelPort> ports) {
  std::vector<Shape> shapes;
  for (const ModelPort& port : ports) shapes.push_back(port.type.shape());
  return shapes;
}

std::string to_string(std::span<const Shape> shapes) {
  std::vector<std::string> texts;
  for (const Shape& shape : shapes) texts.push_back(to_string(shape));
  return listed(texts);
}

std::vector<Shape> wanted_shapes(std::span<const ModelPort> inputs, const ModelOptions& options) {
  for (const auto& [name, shape] : options.reshape) check_reshape(inputs, name, shape);
  std::vector<Shape> shapes;
  for (const ModelPort& port : inputs) {
    if (const Shape* given = entry_for(port, options.reshape)) {
      shapes.push_back(*given);
      continue;
    }
    if (!port.type.known())
      refuse("it does not say what shape its input '{}' has; give that under `reshape`", port.name);
    Params params = options.input;
    if (const Params* own = entry_for(port, options.inputs))
      for (const auto& [name, value] : *own) params.set(name, value);
    apply_size(shapes.emplace_back(port.type.shape()), params);
  }
  return shapes;
}

}  // namespace skerry
