#include "ops/elementwise.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

bool is_image(const Type& type) { return type.kind() == Kind::image; }

/// The first of the images with the most channels.
const Type& widest_image(const Operation& operation) {
  return *std::ranges::max_element(operation.inputs, {},
                                   [](const Type& type) { return is_image(type) ? type.format().channels : 0; });
}

Type image_result(const Operation& operation, DType dtype, bool mask) {
  PixelFormat format = widest_image(operation).format();
  for (const Type& type : operation.inputs) {
    if (is_image(type)) {
      expect_pixel_dtype(type);
      if (type.format().channels != format.channels)
        refuse("the images have {} and {} channels; convert or split one of them", format.channels,
               type.format().channels);
    } else if (const std::int64_t count = type.shape().elements();
               count != 1 && count != format.channels && count != any_size) {
      refuse("a tensor beside an image must be HxW or HxWxC, or hold one number, or one for each of its {} channels",
             format.channels);
    }
  }
  format.dtype = dtype;
  const Type result = Type::image(mask ? PixelFormat::plain(format.channels, dtype) : format, common_size(operation));
  expect_pixel_dtype(result);
  return result;
}

Type tensor_result(const Operation& operation, DType dtype) {
  std::vector<std::int64_t> axes;
  for (const Type& type : operation.inputs) {
    const Shape& shape = type.shape();
    if (shape.size() > axes.size()) axes.insert(axes.begin(), shape.size() - axes.size(), 1);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      std::int64_t& axis = axes[axes.size() - shape.size() + i];
      if (axis == 1 || (axis == any_size && shape[i] != 1))
        axis = shape[i];
      else if (shape[i] != 1 && shape[i] != any_size && shape[i] != axis)
        refuse("the shapes do not broadcast: counted from the last, each axis must have one length, or length 1");
    }
  }
  return Type::tensor(dtype, Shape(axes));
}

std::optional<Value> lower_to_same_channels(const Operation& operation, std::span<const Value> inputs) {
  if (auto packed = lower_to_packed(operation, inputs)) return packed;
  const Type& widest = widest_image(operation);
  if (!is_image(widest)) return std::nullopt;
  const PixelFormat& format = widest.format();
  const auto picture = [&](const Value& value) {
    const std::int64_t count = value.type().shape().elements();
    return count == 1 || count == format.channels ? value : as_picture(value);
  };
  if (auto pictures = converted(operation, inputs, picture, picture)) return pictures;
  const auto repeated = [&](const Value& value) {
    if (!is_image(value.type()) || value.type().format().channels != 1 || format.channels == 1) return value;
    return step("merge", std::vector<Argument>(format.channels, value), {{"color", format.color}});
  };
  return converted(operation, inputs, repeated, repeated);
}

}  // namespace

bool is_numbers(const Operation& operation, std::size_t input) {
  const Type& type = operation.inputs[input];
  if (is_image(type)) return false;
  return std::ranges::any_of(operation.inputs, [&](const Type& other) {
    return is_image(other) || (type.dtype() == DType::f64 && other.dtype() != DType::f64);
  });
}

DType shared_dtype(const Operation& operation, std::size_t first, std::size_t last) {
  std::optional<DType> shared;
  for (std::size_t i = first; i < std::min(last, operation.inputs.size()); ++i) {
    if (is_numbers(operation, i)) continue;
    const DType dtype = operation.inputs[i].dtype();
    if (shared && *shared != dtype)
      refuse("the element types differ ({} and {}); cast one of the inputs", to_string(*shared), to_string(dtype));
    shared = dtype;
  }
  // Where these operands are all numbers, the others decide.
  return shared ? *shared : shared_dtype(operation);
}

DType chosen_dtype(const Operation& operation) {
  return operation.params.has("dtype") ? operation.params.dtype("dtype") : shared_dtype(operation);
}

Param dtype_param(std::string doc) {
  return {.name = "dtype",
          .kind = ParamKind::text,
          .doc = std::move(doc),
          .optional = true,
          .choices = {"u8", "u16", "i16", "i32", "f32"}};
}

Port operands(int count, std::string doc) { return {.doc = std::move(doc), .min = count, .max = count}; }

Op elementwise_op(Elementwise description) {
  auto infer = [dtype = std::move(description.dtype), mask = description.gives_mask,
                any_dtype = description.takes_any_dtype](const Operation& operation) {
    for (const Type& type : operation.inputs) {
      if (!is_image(type) && type.kind() != Kind::tensor)
        refuse("it works on images, tensors and numbers, not on {}", to_string(type));
      if (!any_dtype && !is_image(type))
        expect_dtype(type, {DType::u8, DType::i8, DType::u16, DType::i16, DType::i32, DType::f32, DType::f64});
    }
    return is_image(widest_image(operation)) ? image_result(operation, dtype(operation), mask)
                                             : tensor_result(operation, dtype(operation));
  };
  return {.name = std::move(description.name),
          .doc = std::move(description.doc),
          .ports = {std::move(description.operands)},
          .params = std::move(description.params),
          .infer = std::move(infer),
          .lower = lower_to_same_channels,
          .geometry = Geometry::kept,
          .tolerance = description.tolerance,
          .footprint = [](const Operation& operation) {
            const auto alike = [](const Type& type) { return is_image(type) || type.shape().elements() == 1; };
            return Footprint{Size{0, 0}, std::ranges::all_of(operation.inputs, alike)};
          }};
}

DType working_dtype(const Operation& operation) {
  const DType result = operation.output.dtype();
  const bool scales = operation.params.has("scale");
  bool numbers = false;
  bool integers = false;
  bool wide = result == DType::i32 || result == DType::f64;
  for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
    const DType dtype = operation.inputs[i].dtype();
    if (is_numbers(operation, i)) {
      numbers = true;
    } else {
      integers |= dtype < DType::f16;
      wide |= dtype == DType::i32;
    }
  }
  if (result == DType::f32) return DType::f32;
  if (!scales && integers && !numbers && result != DType::f64) return DType::i32;
  return wide || (scales && numbers) ? DType::f64 : DType::f32;
}

}  // namespace skerry
