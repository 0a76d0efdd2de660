// The one op that reaches an engine: tensors in, tensors out. It has no kernel, since the request pool runs it.
#include "core/channels_last.hpp"
#include "core/engine.hpp"
#include "core/fail.hpp"
#include "core/fixed_batch.hpp"
#include "skerry/op.hpp"

namespace skerry {
namespace {

/// The given shape, with its open axes filled in from the model's.
Shape checked_shape(const ModelData& model, std::size_t input, const Type& given) {
  const ModelPort& port = model.info.inputs[input];
  const auto mismatch = [&](std::string_view cure) {
    refuse("input '{}' of model '{}' takes {}, but is given {}; {}", port.name, model.options.name,
           to_string(port.type), to_string(given), cure);
  };
  if (given.kind() != Kind::tensor) mismatch("feed it an image or a tensor");
  if (given.dtype() != port.type.dtype()) mismatch("cast it, or give the constant a dtype");

  const Shape& wanted = port.type.shape();
  Shape shape = given.shape();
  if (shape.size() != wanted.size()) mismatch("the number of axes must be the same");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == any_size) shape[axis] = wanted[axis];
    if (wanted[axis] == any_size || wanted[axis] == shape[axis]) continue;
    if (axis == 0 && shape[0] == 1 && wanted[0] == fixed_batch_of(model.info)) continue;
    mismatch(axis == 0 && wanted[0] == 1 ? "run a batch through split_batch and infer_each"
                                         : "check the order of the axes, or give the model a 'reshape'");
  }
  return shape;
}

Type infer_outputs(const Operation& operation) {
  const ModelData& model = *operation.params.model("model");
  invariant(operation.inputs.size() == model.info.inputs.size());
  std::vector<Shape> shapes;
  shapes.reserve(operation.inputs.size());
  for (const Type& given : model_input_types(operation)) shapes.push_back(checked_shape(model, shapes.size(), given));

  const std::vector<Type> types = model.network->output_types(shapes);
  if (types.size() == 1) return types[0];
  Type::Fields fields;
  for (std::size_t i = 0; i < types.size(); ++i) fields.emplace_back(model.info.outputs[i].name, types[i]);
  return Type::record(std::move(fields));
}

const Op& run_model_op = define_op({
    .name = "run_model",
    .doc = "Runs a model on tensors.",
    .ports = {{.doc = "One tensor for each of the model's inputs, in its order.", .min = 0, .max = Port::many}},
    .params = {{.name = "model", .kind = ParamKind::model, .doc = "The model."},
               {.name = "channels_last",
                .kind = ParamKind::integers,
                .doc = "The inputs that are given as NHWC, although the model takes NCHW.",
                .optional = true}},
    .infer = infer_outputs,
    .internal = true,
    .form = Form::model,
});

}
}
