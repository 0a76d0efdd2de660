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
  refuse("decoder '{}' wants {}, but the model gives {}{}; choose the decoder of the model's family", decoder.name,
         decoder.wants, listed(given),
         size.known() ? fmt::format(" for an input of {}x{}", size.width, size.height) : "");
}

Type infer_decoded(const Decoder& decoder, const Operation& operation) {
  const Type& given = operation.inputs[0];
  OutputShapes shapes{.input = view_size(operation)};
  for (const auto& [name, type] : given.kind() == Kind::record ? given.fields() : Type::Fields{{"", given}})
    shapes.outputs.push_back({name, type.shape()});
  checked_choice(decoder, shapes);
  return Type::record({{"boxes", Type::tensor(DType::f32, {any_size, 6})},
                       {"points", Type::tensor(DType::f32, {any_size, any_size, 2})}});
}

void run_decoder(const Decoder& decoder, const Operation& operation, Call& call) {
  const Data& given = call.inputs[0];
  const Record outputs = given.kind() == Kind::record ? given.record() : Record{{"", given}};
  OutputShapes shapes{.input = view_size(operation, call.inputs)};
  for (const auto& [name, data] : outputs) shapes.outputs.push_back({name, data.tensor().shape()});

  std::vector<Tensor> floats;
  std::vector<Matrix> chosen;
  for (const std::size_t i : checked_choice(decoder, shapes)) {
    floats.push_back(as_floats(outputs[i].second.tensor()));
    chosen.push_back({floats.back().values<float>().data(), shapes.rows(i), shapes.columns(i)});
  }
  Findings findings(shapes.input, static_cast<float>(operation.params.number("score")));
  decoder.decode(chosen, findings);
  call.outputs[0] = findings.record();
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
  const std::int64_t points = count == 0 ? 0 : std::ssize(points_) / 2 / count;
  return {{"boxes", tensor_of(rows_, {count, 6})}, {"points", tensor_of(points_, {count, points, 2})}};
}

bool define_decoder(const Decoder& decoder) {
  const Op& op = define_op({
      .name = "decode_" + decoder.name,
      .doc = "Reads " + decoder.wants + ".",
      .ports = {{.doc = "The model's outputs."}, view_picture_port()},
      .params = {view_size_param(),
                 {.name = "score", .doc = "The lowest score to keep."},
                 {.name = "iou", .doc = "The family's usual overlap.", .fallback = decoder.iou, .optional = true}},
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
