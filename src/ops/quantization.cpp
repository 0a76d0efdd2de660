#include "ops/quantization.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/fail.hpp"
#include "core/metadata.hpp"
#include "core/node.hpp"
#include "ops/sampling.hpp"

namespace skerry {
namespace {

const Op& dequantize_op = define_shadowable_op({
    .name = "dequantize_levels",
    .doc = "(level - zero_point) * scale, as f32.",
    .params = {{.name = "scale", .doc = "The value of one level."},
               {.name = "zero_point", .doc = "The level that stands for 0."}},
    .infer =
        [](const Operation& operation) {
          if (operation.inputs[0].kind() != Kind::tensor) refuse("it takes a tensor");
          return Type::tensor(DType::f32, operation.inputs[0].shape());
        },
    .internal = true,
});

}

std::optional<Quantization> Quantization::of(const ModelData& model, const ModelPort& port) {
  const auto found = model.info.metadata.find(quantization_key(port.name));
  if (found == model.info.metadata.end() || !holds_levels(port.type.dtype())) return std::nullopt;
  std::istringstream text(found->second);
  text.imbue(std::locale::classic());
  Quantization stored;
  if (!(text >> stored.scale >> stored.zero_point) || !std::isnormal(stored.scale))
    refuse("the metadata of model '{}' has '{}' under '{}'; make it a scale and a zero point, such as '0.5 128'",
           model.options.name, found->second, found->first);
  return stored;
}

void Quantization::quantize(Params& preprocessing) const {
  const Sampling real(check_params(to_tensor_params(), preprocessing));
  std::vector<double> gain = real.gain;
  std::vector<double> mean = real.offset;
  for (double& number : gain) number /= scale;
  for (double& number : mean) number = -((number / scale) + zero_point);
  preprocessing.set("scale", gain).set("mean", mean).set("std", 1);
}

Value dequantized(const ModelData& model, const Value& run) {
  const std::vector<ModelPort>& outputs = model.info.outputs;
  if (std::ranges::none_of(outputs, [&](const ModelPort& port) { return Quantization::of(model, port).has_value(); }))
    return run;
  const auto real = [&](const ModelPort& port, const Value& levels) {
    const std::optional<Quantization> stored = Quantization::of(model, port);
    if (!stored) return levels;
    return step("skerry:dequantize_levels", {levels}, {{"scale", stored->scale}, {"zero_point", stored->zero_point}});
  };
  if (outputs.size() == 1) return real(outputs[0], run);
  std::vector<Argument> fields;
  fields.reserve(outputs.size());
  for (const ModelPort& port : outputs) fields.emplace_back("in." + port.name, real(port, run[port.name]));
  return step("record", std::move(fields));
}

}
