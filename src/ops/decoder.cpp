#include "ops/decoder.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/model_view.hpp"

namespace skerry {
namespace {

Type infer_decoded(const Decoder& decoder, const Operation& operation) {
  const Type& given = operation.inputs[0];
  OutputShapes shapes{.input = view_size(operation)};
  for (const auto& [name, type] : given.kind() == Kind::record ? given.fields() : Type::Fields{{"", given}})
    shapes.outputs.push_back({name, type.shape()});
  const bool masks = read_extras(operation.params, shapes).has_value();
  checked_choice(decoder, shapes);

  const auto floats = [](const Shape& shape) { return Type::tensor(DType::f32, shape); };
  Type::Fields fields{{"boxes", floats({any_size, 6})}};
  if (masks) {
    fields.emplace_back("mask_weights", floats({any_size, any_size}));
    fields.emplace_back("prototypes", floats({any_size, any_size, any_size}));
  } else if (shapes.extras.meaning == Extras::Meaning::angle) {
    fields.emplace_back("angles", floats({any_size}));
  } else {
    fields.emplace_back("points", floats({any_size, any_size, shapes.extras.point_values}));
  }
  return Type::record(std::move(fields));
}

void define_decoder(const Decoder& decoder) {
  const auto define = decoder.shadowable ? define_shadowable_op : define_op;
  define({
      .name = decoder_op_name(decoder.name),
      .doc = "Reads " + decoder.wants + ".",
      .ports = {{.doc = "The model's outputs."}, view_picture_port()},
      .params = {view_size_param(),
                 {.name = "score", .doc = "The lowest score to keep."},
                 {.name = "iou", .doc = "The family's usual IoU threshold.", .fallback = decoder.iou, .optional = true},
                 {.name = "task",
                  .kind = ParamKind::text,
                  .doc = "Says what follows a candidate's scores.",
                  .optional = true},
                 {.name = "point_shape",
                  .kind = ParamKind::size,
                  .doc = "Points, and the numbers of each.",
                  .optional = true},
                 {.name = "units",
                  .kind = ParamKind::text,
                  .doc = "For boxes, yolov5 and yolov8: whether boxes and points are pixels or fractions of the "
                         "input. `either` tells by the numbers, as the two YOLOs do without it.",
                  .optional = true,
                  .choices = {"pixels", "fraction", "either"}},
                 {.name = "prototype_layout",
                  .kind = ParamKind::text,
                  .doc = "The order of the axes of the prototype masks. Without it, nchw.",
                  .optional = true,
                  .choices = {"nchw", "nhwc"}}},
      .infer = [&decoder](const Operation& operation) { return infer_decoded(decoder, operation); },
      .sized_by_data = true,
      .internal = true,
  });
}

[[maybe_unused]] const bool defined = [] {
  std::ranges::for_each(builtin_decoders(), define_decoder);
  return true;
}();

}

bool OutputShapes::fits(std::size_t output, const Shape& last_axes) const {
  const Shape& shape = outputs[output].shape;
  if (shape.size() < last_axes.size()) return false;
  const std::size_t leading = shape.size() - last_axes.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t wanted = axis < leading ? 1 : last_axes[axis - leading];
    if (wanted != any_size && shape[axis] != any_size && shape[axis] != wanted) return false;
  }
  return true;
}

std::optional<std::size_t> OutputShapes::find(const Shape& last_axes) const {
  for (std::size_t i = 0; i < outputs.size(); ++i)
    if (fits(i, last_axes)) return i;
  return std::nullopt;
}

std::optional<std::size_t> OutputShapes::named(std::string_view name) const {
  const auto found = std::ranges::find(outputs, name, &Output::name);
  if (found == outputs.end()) return std::nullopt;
  return found - outputs.begin();
}

std::int64_t OutputShapes::rows(std::size_t output) const {
  const Shape& shape = outputs[output].shape;
  return shape.size() < 2 ? 1 : shape[shape.size() - 2];
}

std::int64_t OutputShapes::columns(std::size_t output) const {
  const Shape& shape = outputs[output].shape;
  return shape.empty() ? 1 : shape[shape.size() - 1];
}

std::optional<std::ptrdiff_t> read_extras(const Params& params, OutputShapes& shapes) {
  if (!params.has("task")) return std::nullopt;
  if (params.text("task") == "obb") shapes.extras = {Extras::Meaning::angle, 1};
  if (params.text("task") == "pose") {
    const auto [points, values] = params.size("point_shape");
    shapes.extras = {Extras::Meaning::points, std::int64_t{points} * values, values};
  }
  if (params.text("task") != "segment") return std::nullopt;
  const auto found = std::ranges::find(shapes.outputs, 4U, [](const auto& output) { return output.shape.size(); });
  if (found == shapes.outputs.end() || found->shape[0] > 1)
    refuse("a model for masks gives prototypes of 1 x masks x height x width, and this one does not; export it again");
  shapes.extras = {Extras::Meaning::mask_weights,
                   found->shape[params["prototype_layout"] == ParamValue("nhwc") ? 3 : 1]};
  const std::ptrdiff_t place = found - shapes.outputs.begin();
  shapes.outputs.erase(found);
  return place;
}

std::optional<Shape> candidate_shape(std::string_view part, const Shape& given) {
  static const std::map<std::string_view, std::size_t> ranks{
      {"boxes", 2}, {"points", 3}, {"angles", 1}, {"mask_weights", 2}, {"prototypes", 3}};
  const auto rank = ranks.find(part);
  if (rank == ranks.end()) return std::nullopt;
  const bool batched = given.size() == rank->second + 1 && (given[0] == 1 || given[0] == any_size);
  if (given.size() != rank->second && !batched) return std::nullopt;
  const std::int64_t last = given[given.size() - 1];
  if (last != any_size && ((part == "boxes" && last != 6) || (part == "points" && last != 2 && last != 3)))
    return std::nullopt;
  return Shape(std::span(given.begin() + (batched ? 1 : 0), given.end()));
}

OutputChoice checked_choice(const Decoder& decoder, const OutputShapes& shapes) {
  OutputChoice choice = decoder.choose(shapes);
  if (!choice.empty()) return choice;
  std::vector<std::string> given;
  given.reserve(shapes.outputs.size());
  for (const auto& [name, shape] : shapes.outputs)
    given.push_back(name.empty() ? to_string(shape) : fmt::format("{} ({})", name, to_string(shape)));
  const Size size = shapes.input;
  const std::int64_t more = shapes.extras.length;
  refuse("decoder '{}' wants {}{}, but the model gives {}{}; choose the decoder of the model's family", decoder.name,
         decoder.wants, more > 0 ? fmt::format(", and by the metadata {} more for each box", more) : "", listed(given),
         size.known() ? fmt::format(" for an input of {}x{}", size.width, size.height) : "");
}

}
