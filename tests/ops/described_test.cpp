// Checks the fused ops from their descriptions alone, so that a new one is compared with its reference at once.
#include <gmock/gmock.h>

#include <algorithm>

#include "backends/halide/compile/lowering.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

Params required_params(const Op& op) {
  Params params;
  for (const Param& param : op.params) {
    if (param.optional || param.fallback.given()) continue;
    params.set(param.name,
               param.choices.empty() ? ParamValue(std::clamp(3.0, param.min, param.max)) : param.choices[0]);
  }
  return params;
}

/// The op on the first kind of picture that it takes.
std::optional<Value> plain_use(const Op& op, const std::vector<Value>& pictures) {
  for (std::size_t first = 0; first < pictures.size(); first += 2) {
    std::vector<Argument> arguments;
    for (const Port& port : op.ports)
      for (int k = 0; k < port.min; ++k) arguments.emplace_back(port.name, pictures[first + (arguments.size() % 2)]);
    std::optional<Value> use;
    error_of([&] { use = step(op.name, arguments, required_params(op)); });
    if (use) return use;
  }
  return std::nullopt;
}

TEST(Described, EveryFusedOpAgreesWithItsReference) {
  Graph graph;
  std::vector<Data> inputs;
  for (const PixelFormat format : {PixelFormat::of(Color::gray), PixelFormat::of(Color::gray, DType::f32)}) {
    for (const unsigned seed : {1U, 2U}) {
      inputs.emplace_back(noise(format, {67, 9}, seed));
      graph.inputs.push_back(input("in" + std::to_string(inputs.size()), Type::image(format)));
    }
  }
  std::vector<std::string> left_out;
  for (const Op* op : all_ops()) {
    const halide::Lowering* lowering = halide::find_lowering({.op = op});
    if (op->internal || !lowering || lowering->from_user) continue;
    if (const std::optional<Value> use = plain_use(*op, graph.inputs))
      graph.outputs.push_back(use->named(op->name));
    else
      left_out.push_back(op->name);
  }
  EXPECT_THAT(left_out, testing::ElementsAre("extract_channel", "filter2d", "gaussian_blur", "lut", "resize", "scharr",
                                             "sobel", "threshold", "to_tensor", "warp_affine", "warp_perspective"))
      << "an op that needs more than pictures needs a case of its own";

  const Result fused = compile(graph, {.backends = {"halide"}})(inputs);
  const Result reference = compile(graph, {.backends = {"opencv"}})(inputs);
  for (const Value& output : graph.outputs) {
    const auto numbers = [&](const Result& result) {
      return (result[output].kind() == Kind::image ? result[output].image().tensor() : result[output].tensor())
          .numbers();
    };
    const auto alike = [](double got, double wanted) {
      return got == wanted || std::abs(got - wanted) <= 1e-4 + (1e-5 * std::abs(wanted)) ||
             (std::isnan(got) && std::isnan(wanted));
    };
    EXPECT_TRUE(std::ranges::equal(numbers(fused), numbers(reference), alike)) << output.name();
  }
}

}  // namespace
}  // namespace skerry::test
