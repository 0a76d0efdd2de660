#include "core/channels_last.hpp"

#include "core/fail.hpp"

namespace skerry {
namespace {

Shape channels_first(const Shape& nhwc) { return {nhwc[0], nhwc[3], nhwc[1], nhwc[2]}; }

}

std::vector<std::size_t> channels_last_inputs(const Operation& run) {
  std::vector<std::size_t> inputs;
  if (!run.params.has("channels_last")) return inputs;
  for (const double index : run.params.numbers("channels_last")) {
    // A stored plan may say anything.
    const bool exists = index >= 0 && index < static_cast<double>(run.inputs.size());
    const Type given = exists ? run.inputs[static_cast<std::size_t>(index)] : Type();
    if (given.kind() != Kind::tensor || given.shape().size() != 4)
      refuse("input {} of a model is no tensor of four axes, and so has no channels to put last", index);
    inputs.push_back(static_cast<std::size_t>(index));
  }
  return inputs;
}

std::vector<Type> model_input_types(const Operation& run) {
  std::vector<Type> types = run.inputs;
  for (const std::size_t input : channels_last_inputs(run))
    types[input] = Type::tensor(types[input].dtype(), channels_first(run.inputs[input].shape()));
  return types;
}

Tensor to_channels_first(const Tensor& tensor) {
  return Tensor::view(tensor.dtype(), channels_first(tensor.shape()), tensor.data(), channels_first(tensor.strides()),
                      tensor.owner())
      .packed();
}

}
