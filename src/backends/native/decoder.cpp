#include "backends/native/decoder.hpp"

#include <algorithm>

#include "backends/native/floats.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "ops/model_call.hpp"

namespace skerry {
namespace {

Choice checked_choice(const Decoder& decoder, const OutputShapes& shapes) {
  Choice choice = decoder.choose(shapes);
  if (!choice.empty()) return choice;
  std::vector<std::string> given;
  given.reserve(shapes.outputs.size());
  for (const auto& [name, shape] : shapes.outputs)
    given.push_back(name.empty() ? to_string(shape) : fmt::format("{} ({})", name, to_string(shape)));
  const Size size = shapes.input;
  const std::int64_t more = shapes.tail.length;
  refuse("decoder '{}' wants {}{}, but the model gives {}{}; choose the decoder of the model's family", decoder.name,
         decoder.wants, more > 0 ? fmt::format(", and by the metadata {} more for each box", more) : "", listed(given),
         size.known() ? fmt::format(" for an input of {}x{}", size.width, size.height) : "");
}

/// Sets the tail. For masks it takes the prototypes out of the outputs, and gives the place that they had.
std::optional<std::ptrdiff_t> settle_tail(const Params& params, OutputShapes& shapes) {
  if (!params.has("task")) return std::nullopt;
  if (params.text("task") == "obb") shapes.tail = {Tail::Meaning::angle, 1};
  if (params.text("task") == "pose") {
    const auto [points, values] = params.size("point_shape");
    shapes.tail = {Tail::Meaning::points, std::int64_t{points} * values, values};
  }
  if (params.text("task") != "segment") return std::nullopt;
  const auto found = std::ranges::find(shapes.outputs, 4U, [](const auto& output) { return output.shape.size(); });
  if (found == shapes.outputs.end() || found->shape[0] > 1)
    refuse("a model for masks gives prototypes of 1 x masks x height x width, and this one does not; export it again");
  shapes.tail = {Tail::Meaning::mask_weights, found->shape[1]};
  const std::ptrdiff_t place = found - shapes.outputs.begin();
  shapes.outputs.erase(found);
  return place;
}

Type infer_decoded(const Decoder& decoder, const Operation& operation) {
  const Type& given = operation.inputs[0];
  OutputShapes shapes{.input = view_size(operation)};
  for (const auto& [name, type] : given.kind() == Kind::record ? given.fields() : Type::Fields{{"", given}})
    shapes.outputs.push_back({name, type.shape()});
  const bool masks = settle_tail(operation.params, shapes).has_value();
  checked_choice(decoder, shapes);

  const auto floats = [](const Shape& shape) { return Type::tensor(DType::f32, shape); };
  Type::Fields fields{{"boxes", floats({any_size, 6})}};
  if (masks) {
    fields.emplace_back("mask_weights", floats({any_size, any_size}));
    fields.emplace_back("prototypes", floats({any_size, any_size, any_size}));
  } else if (shapes.tail.meaning == Tail::Meaning::angle) {
    fields.emplace_back("angles", floats({any_size}));
  } else {
    fields.emplace_back("points", floats({any_size, any_size, shapes.tail.point_values}));
  }
  return Type::record(std::move(fields));
}

void run_decoder(const Decoder& decoder, const Operation& operation, Call& call) {
  const Data& given = call.inputs[0];
  Record outputs = given.kind() == Kind::record ? given.record() : Record{{"", given}};
  OutputShapes shapes{.input = view_size(operation, call.inputs)};
  for (const auto& [name, data] : outputs) shapes.outputs.push_back({name, data.tensor().shape()});
  std::optional<Tensor> prototypes;
  if (const auto place = settle_tail(operation.params, shapes)) {
    prototypes = as_floats(outputs[*place].second.tensor());
    outputs.erase(outputs.begin() + *place);
  }

  std::vector<Tensor> floats;
  std::vector<Matrix> chosen;
  for (const std::size_t i : checked_choice(decoder, shapes)) {
    floats.push_back(as_floats(outputs[i].second.tensor()));
    chosen.push_back({floats.back().values<float>().data(), shapes.rows(i), shapes.columns(i)});
  }
  Findings findings(shapes.input, static_cast<float>(operation.params.number("score")), shapes.tail);
  decoder.decode(chosen, findings);
  Record record = findings.record();
  if (prototypes) {
    const Shape& shape = prototypes->shape();
    record.emplace_back("prototypes", prototypes->reshaped({shape[1], shape[2], shape[3]}));
  }
  call.outputs[0] = std::move(record);
}

Tensor tensor_of(const std::vector<float>& numbers, const Shape& shape) {
  Tensor tensor(DType::f32, shape);
  std::ranges::copy(numbers, tensor.values<float>().begin());
  return tensor;
}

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

std::int64_t OutputShapes::rows(std::size_t output) const { return *(outputs[output].shape.end() - 2); }
std::int64_t OutputShapes::columns(std::size_t output) const { return *(outputs[output].shape.end() - 1); }

Record Findings::record() const {
  const std::int64_t count = std::ssize(rows_) / 6;
  const Tensor boxes = tensor_of(rows_, {count, 6});
  if (tail_.meaning == Tail::Meaning::angle) return {{"boxes", boxes}, {"angles", tensor_of(extras_, {count})}};
  if (tail_.meaning == Tail::Meaning::mask_weights)
    return {{"boxes", boxes}, {"mask_weights", tensor_of(extras_, {count, tail_.length})}};
  const std::int64_t points = count == 0 ? 0 : std::ssize(extras_) / tail_.point_values / count;
  return {{"boxes", boxes}, {"points", tensor_of(extras_, {count, points, tail_.point_values})}};
}

bool define_decoder(const Decoder& decoder) {
  const Op& op = define_op({
      .name = "decode_" + decoder.name,
      .doc = "Reads " + decoder.wants + ".",
      .ports = {{.doc = "The model's outputs."}, view_picture_port()},
      .params = {view_size_param(),
                 {.name = "score", .doc = "The lowest score to keep."},
                 {.name = "iou", .doc = "The family's usual overlap.", .fallback = decoder.iou, .optional = true},
                 {.name = "task", .kind = ParamKind::text, .doc = "Says what a candidate's tail is.", .optional = true},
                 {.name = "point_shape",
                  .kind = ParamKind::size,
                  .doc = "Points, and the numbers of each.",
                  .optional = true}},
      .infer = [decoder](const Operation& operation) { return infer_decoded(decoder, operation); },
      .sized_by_data = true,
      .internal = true,
  });
  return add_kernel("native", {op.name, [decoder](const Operation& operation, Call& call) {
                                 run_decoder(decoder, operation, call);
                               }});
}

std::int64_t pyramid_cells(Size input) {
  return Grid(input, 8).cells() + Grid(input, 16).cells() + Grid(input, 32).cells();
}

}
