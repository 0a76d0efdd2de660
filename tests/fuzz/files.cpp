#include "files.hpp"

#include <algorithm>

#include "compiler/passes.hpp"
#include "fuzz.hpp"
#include "io/pipeline_file/read.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::fuzz {
namespace {

Model any_model(const std::string& /*path*/, ModelOptions options) {
  const Tensor boxes = Tensor::of(DType::f32, {1, 2, 6}, {1, 1, 5, 6, 0.9, 0, 2, 0, 8, 3, 0.4, 1});
  return test::stub_model({.inputs = {{"x", Type::tensor(DType::f32, {1, 3, 8, 8})}},
                           .outputs = {{"y", boxes.type()}},
                           .compute = [boxes](std::span<const Tensor>) { return std::vector{boxes}; }},
                          std::move(options));
}

std::vector<std::string> any_labels(const std::string& /*path*/) { return {"cat", "dog"}; }

std::string any_library(const std::string& /*path*/) {
  return R"(skerry: 1
models: {net: {path: n, input: {color: rgb}, labels: names.txt}}
functions:
  affine: {in: [x], params: {gain: 2, bias: 0}, steps: {y: {expr: x * gain + bias}}, out: y}
  both: {in: [x, y], steps: {sum: {op: add, in: [x, y]}}, out: {sum: sum, first: x}}
  rows: {in: [raw], params: {size: null, score: 0}, steps: {y: {expr: "raw[0, raw[0, :, 4] > score] * size[0]"}}, out: y}
)";
}

Tensor any_array(const std::string& /*path*/) { return Tensor::of(DType::i32, {2, 2}, {1, 0, -1, 2}); }

}  // namespace

void run_file(std::string_view text) {
  const Graph graph = pipeline_file::read(as_file(text), {}, {any_model, any_labels, any_library, any_array}).graph;
  const std::vector<Data> frames(graph.inputs.size(), test::noise(PixelFormat::of(Color::bgr), {13, 7}));
  const TypedGraph typed = infer_types(graph, std::vector(frames.size(), frames.empty() ? Type() : frames[0].type()));
  const auto is_small = [](const Value& value) { return value.type().bytes() < 100'000; };
  if (std::ranges::all_of(in_order(typed.graph.outputs), is_small))
    compile(graph, {.backends = {"opencv"}, .threads = 1})(frames);
}

}  // namespace skerry::fuzz
