#include "backends/native/decoder.hpp"

#include <algorithm>

#include "backends/native/floats.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "ops/model_view.hpp"

namespace skerry {
namespace {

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
  CandidateList found(shapes.input, static_cast<float>(operation.params.number("score")), shapes.extras);
  decode(chosen, found);
  Record record = found.record();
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
