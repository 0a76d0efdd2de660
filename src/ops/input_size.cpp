// Tells a decoder that is a function, in a file or in Python, the size of its model's input.
#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/model_call.hpp"
#include "skerry/model.hpp"

namespace skerry {
namespace {

std::optional<Value> lower_input_size(const Operation& operation, std::span<const Value> /*inputs*/) {
  const ModelData& model = *operation.params.model("model");
  for (std::size_t input = 0; input < model.info.inputs.size(); ++input) {
    if (model.info.inputs[input].type.shape().size() < 3) continue;
    const ParamValue size = picture_size(model, input);
    if (!size.given()) continue;
    const Params checked = check_params(std::array{Param{"size", ParamKind::size}}, {{"size", size}});
    return constant(Tensor::of(DType::i64, {2}, checked.numbers("size")));
  }
  refuse("the decoder takes `size`, but the input of model '{}' has no fixed size; set 'size' among its 'input' keys",
         model.options.name);
}

const Op& input_size_op = define_shadowable_op({
    .name = "input_size",
    .doc = "The width and the height of a model's input, as a constant.",
    .ports = {},
    .params = {model_param()},
    .lower = lower_input_size,
    .internal = true,
});

}
}
