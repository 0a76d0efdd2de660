#include "ops/image_rules.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace skerry {

const Type& image_input(const Operation& operation, std::size_t index) {
  const Type& type = operation.inputs[index];
  if (type.kind() != Kind::image)
    refuse("'{}' must be an image, or a tensor of HxW or HxWxC with up to 4 channels", operation.ports[index]);
  return type;
}

void expect_region(const Operation& operation, std::size_t index) {
  const Type& type = operation.inputs[index];
  if (type.kind() != Kind::region)
    refuse("'{}' must be a region or a list of them, not {}", operation.ports[index], to_string(type));
}

void expect_dtype(const Type& type, std::initializer_list<DType> allowed) {
  if (std::ranges::find(allowed, type.dtype()) != allowed.end()) return;
  std::vector<std::string> names;
  for (const DType dtype : allowed) names.emplace_back(to_string(dtype));
  refuse("it works on {} elements, not on {}; cast the input first", listed(names), to_string(type.dtype()));
}

void expect_pixel_dtype(const Type& type) {
  expect_dtype(type, {DType::u8, DType::u16, DType::i16, DType::i32, DType::f32});
}

const Type& image_of(const Operation& operation, std::initializer_list<DType> dtypes) {
  const Type& image = image_input(operation);
  expect_dtype(image, dtypes);
  within_limits(image.size());
  return image;
}

Size within_limits(Size size) {
  if (const int side = std::max(size.width, size.height); side > max_side)
    refuse("a side of {} pixels is over the limit of {}; work on the picture in parts", side, max_side);
  return size;
}

std::int64_t common_length(std::int64_t a, std::int64_t b, std::string_view what) {
  if (a != any_size && b != any_size && a != b)
    refuse("the inputs' {} differ ({} and {}); resize, crop or pad one of them", what, a, b);
  return std::max(a, b);
}

Size common_size(const Operation& operation) {
  Size size;
  for (const Type& type : operation.inputs) {
    if (type.kind() != Kind::image) continue;
    size.width = static_cast<int>(common_length(size.width, type.size().width, "widths"));
    size.height = static_cast<int>(common_length(size.height, type.size().height, "heights"));
  }
  return size;
}

std::vector<double> per_channel(std::span<const double> numbers, int channels, std::string_view name) {
  if (std::ssize(numbers) == channels) return {numbers.begin(), numbers.end()};
  if (numbers.size() != 1)
    refuse("'{}' has {} numbers for {} channels; give one, or one for each channel", name, numbers.size(), channels);
  std::vector<double> repeated(static_cast<std::size_t>(channels), numbers[0]);
  return repeated;
}

Footprint reads_own_pixel(const Operation& /*operation*/) { return {Size{0, 0}}; }

Footprint reads_own_channel(const Operation& operation) {
  const bool one_value = !operation.params.has("value") || operation.params.numbers("value").size() == 1;
  return {.per_channel = one_value && std::ranges::count(operation.inputs, Kind::image, &Type::kind) == 1};
}

Footprint window_footprint(Size window) { return {Size{window.width / 2, window.height / 2}, true}; }

Param border_param(const char* fallback, bool wraps) {
  Param param{.name = "border",
              .kind = ParamKind::text,
              .doc = "The border mode, as in OpenCV: how pixels outside the image are extrapolated.",
              .fallback = fallback,
              .choices = {"constant", "replicate", "reflect", "reflect_101"}};
  if (wraps) param.choices.emplace_back("wrap");
  return param;
}

Param border_value_param() {
  return {.name = "value",
          .kind = ParamKind::numbers,
          .doc = "The value of a constant border: one number, or one for each channel.",
          .fallback = std::vector<double>{0}};
}

}
