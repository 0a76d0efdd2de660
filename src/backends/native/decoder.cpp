#include "backends/native/decoder.hpp"

#include <algorithm>
#include <cmath>

#include "backends/native/floats.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "ops/model_view.hpp"

namespace skerry {
namespace {

/// As masks x height x width.
Tensor prototype_planes(const Tensor& prototypes, bool channels_last) {
  const Shape& shape = prototypes.shape();
  if (!channels_last) return prototypes.reshaped({shape[1], shape[2], shape[3]});
  Tensor planes(DType::f32, {shape[3], shape[1], shape[2]});
  const float* from = prototypes.values<float>().data();
  float* to = planes.values<float>().data();
  const std::int64_t cells = shape[1] * shape[2];
  const std::int64_t masks = shape[3];
  for (std::int64_t mask = 0; mask < masks; ++mask)
    for (std::int64_t cell = 0; cell < cells; ++cell) to[(mask * cells) + cell] = from[(cell * masks) + mask];
  return planes;
}

/// Whether x and y, which start each `stride` numbers, all lie so near the origin that they must be fractions.
bool are_fractions(std::span<const float> numbers, std::size_t stride) {
  for (std::size_t i = 0; i + 1 < numbers.size(); i += stride)
    if (std::abs(numbers[i]) > 2 || std::abs(numbers[i + 1]) > 2) return false;
  return true;
}

void scale(std::span<float> numbers, std::size_t stride, Size input) {
  for (std::size_t i = 0; i + 1 < numbers.size(); i += stride) {
    numbers[i] *= static_cast<float>(input.width);
    numbers[i + 1] *= static_cast<float>(input.height);
  }
}

void run_decoder(const Decoder& decoder, Decode decode, const Operation& operation, Call& call) {
  const Data& given = call.inputs[0];
  Record outputs = given.kind() == Kind::record ? given.record() : Record{{"", given}};
  OutputShapes shapes{.input = view_size(operation, call.inputs)};
  for (const auto& [name, data] : outputs) shapes.outputs.push_back({name, data.tensor().shape()});
  std::optional<Tensor> prototypes;
  if (const auto place = read_extras(operation.params, shapes)) {
    prototypes = as_floats(outputs[*place].second.tensor());
    outputs.erase(outputs.begin() + *place);
  }

  std::vector<Tensor> floats;
  std::vector<Matrix> chosen;
  for (const std::size_t i : checked_choice(decoder, shapes)) {
    floats.push_back(as_floats(outputs[i].second.tensor()));
    chosen.push_back({floats.back().values<float>().data(), shapes.rows(i), shapes.columns(i)});
  }
  CandidateList found(shapes.input, operation.params, shapes.extras);
  decode(chosen, found);
  Record record = found.record();
  if (prototypes)
    record.emplace_back("prototypes",
                        prototype_planes(*prototypes, operation.params["prototype_layout"] == ParamValue("nhwc")));
  call.note = found.note();
  call.outputs[0] = std::move(record);
}

Tensor tensor_of(const std::vector<float>& numbers, const Shape& shape) {
  Tensor tensor(DType::f32, shape);
  std::ranges::copy(numbers, tensor.values<float>().begin());
  return tensor;
}

}

bool CandidateList::looks_like_fractions(const Places& all) const {
  // In a smaller input, a real box could lie within two pixels of the corner.
  if (std::min(input_.width, input_.height) < 16) return false;
  // A box under the threshold may be of any size. But even on an empty frame, pixels lie all across the input.
  for (std::size_t i = 0; i < rows_.size(); i += 6)
    if (rows_[i + 4] >= threshold_ && !are_fractions({&rows_[i], 4}, 2)) return false;
  const float far = static_cast<float>(input_.width) / 4;
  for (std::int64_t i = all.count - 1; i >= 0; --i)
    if (const float x = all.first[i * all.stride]; x > far && std::isfinite(x)) return false;
  return true;
}

void CandidateList::settle_units(bool guess, const Places& all) {
  if (rows_.empty()) return;
  const bool guessing = units_.given() ? units_ == ParamValue("either") : guess;
  const bool fractions = units_ == ParamValue("fraction");
  if (!fractions && !(guessing && looks_like_fractions(all))) return;
  scale(rows_, 6, input_);
  scale(std::span(rows_).subspan(2), 6, input_);
  // Some exports give their boxes as fractions, but their points as pixels.
  if (layout_.meaning == Extras::Meaning::points && (fractions || are_fractions(extras_, layout_.point_values)))
    scale(extras_, layout_.point_values, input_);
}

Record CandidateList::record() const {
  const std::int64_t count = std::ssize(rows_) / 6;
  const Tensor boxes = tensor_of(rows_, {count, 6});
  if (layout_.meaning == Extras::Meaning::angle) return {{"boxes", boxes}, {"angles", tensor_of(extras_, {count})}};
  if (layout_.meaning == Extras::Meaning::mask_weights)
    return {{"boxes", boxes}, {"mask_weights", tensor_of(extras_, {count, layout_.length})}};
  const std::int64_t points = count == 0 ? 0 : std::ssize(extras_) / layout_.point_values / count;
  return {{"boxes", boxes}, {"points", tensor_of(extras_, {count, points, layout_.point_values})}};
}

bool add_decoder_kernel(const std::string& name, Decode decode) {
  const auto decoder = std::ranges::find(builtin_decoders(), name, &Decoder::name);
  invariant(decoder != builtin_decoders().end());
  const auto run = [decoder, decode](const Operation& operation, Call& call) {
    run_decoder(*decoder, decode, operation, call);
  };
  return add_kernel("native", {decoder_op_name(name), run});
}

}
