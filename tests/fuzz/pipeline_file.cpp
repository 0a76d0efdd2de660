// Reads a pipeline file and, if its values are small, plans and runs it on the reference backend.
#include <algorithm>

#include "compiler/passes.hpp"
#include "core/fail.hpp"
#include "core/read_bytes.hpp"
#include "fuzz.hpp"
#include "io/pipeline_file/read.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::fuzz {
namespace {

/// No path is opened, so no input can reach a file or the network.
Model any_model(const std::string& /*path*/, ModelOptions options) {
  const Tensor boxes = Tensor::of(DType::f32, {1, 2, 6}, {1, 1, 5, 6, 0.9, 0, 2, 0, 8, 3, 0.4, 1});
  return test::stub_model({.inputs = {{"x", Type::tensor(DType::f32, {1, 3, 8, 8})}},
                           .outputs = {{"y", boxes.type()}},
                           .compute = [boxes](std::span<const Tensor>) { return std::vector{boxes}; }},
                          std::move(options));
}

std::vector<std::string> any_labels(const std::string& /*path*/) { return {"cat", "dog"}; }

std::string example_of(const Param& param) {
  if (!param.choices.empty()) return param.choices.back();
  switch (param.kind) {
    case ParamKind::flag:
      return "true";
    case ParamKind::size:
    case ParamKind::integers:
    case ParamKind::numbers:
      return "[3, 3]";
    case ParamKind::tensor:
      return "[[1, 0, 2], [0, 1, 2], [0, 0, 1]]";
    case ParamKind::model:
      return "net";
    case ParamKind::text:
      return "boxes";
    default:
      return "3";
  }
}

/// With the keys that the op needs, or with all that it has.
std::string file_with(const Op& op, const std::string& in, bool all_keys) {
  std::string keys;
  for (const Port& port : op.ports) {
    const std::string name = port.name.starts_with("r") ? "found" : port.name == "in" ? in : "frame";
    if (port.min > 0 || all_keys)
      keys += fmt::format(port.min > 1 ? fmt::runtime(", {0}: [{1}, {1}]") : fmt::runtime(", {}: {}"), port.name, name);
  }
  for (const Param& param : op.params)
    if (all_keys || (!param.optional && !param.fallback.given()))
      keys += fmt::format(", {}: {}", param.name, example_of(param));
  return fmt::format(R"(skerry: 1
inputs: [frame]
models: {{net: {{path: n, input: {{color: rgb}}}}}}
steps:
  found: {{op: detect, in: frame, model: net, decoder: boxes}}
  gray: {{op: convert_color, in: frame, to: gray}}
  out: {{op: {}{}}}
outputs: [out]
)",
                     op.name, keys);
}

std::vector<std::string> seeds() {
  std::vector<std::string> files{read_bytes(SKERRY_ROOT "/tests/bundles/kept/every_kind.yaml"), R"(skerry: 1
inputs: {frame: {kind: image, color: bgr}, more: {kind: record, list: true, fields: {a: {kind: tensor, shape: [-1]}}}}
steps:
  a: &a {op: add, in: [frame, [1, 2, 1/255]], backend: opencv, island: one}
  b: {<<: *a, in: [a, 0x10]}
  c: {op: split, in: b}
outputs: [c.0, frame]
)"};
  for (const Op* op : all_ops())
    if (!op->internal)
      files.insert(files.end(),
                   {file_with(*op, "gray", false), file_with(*op, "found", false), file_with(*op, "frame", true)});
  return files;
}

void run(std::string_view input) {
  const Graph graph = pipeline_file::read(as_file(input), {}, {any_model, any_labels}).graph;
  const std::vector<Data> frames(graph.inputs.size(), test::noise(PixelFormat::of(Color::bgr), {13, 7}));
  const TypedGraph typed = infer_types(graph, std::vector(frames.size(), frames.empty() ? Type() : frames[0].type()));
  const auto is_small = [](const Value& value) { return value.type().bytes() < 100'000; };
  if (std::ranges::all_of(in_order(typed.graph.outputs), is_small))
    compile(graph, {.backends = {"opencv"}, .threads = 1})(frames);
}

/// Gives one key of the last step a value from the edge of what it takes.
void mutate(std::string& file, std::minstd_rand& random) {
  static const std::vector<std::string> values{"0",
                                               "1",
                                               "-1",
                                               "2",
                                               "0.5",
                                               "255",
                                               "1023",
                                               "1e-30",
                                               "1e30",
                                               "-1e300",
                                               ".inf",
                                               ".nan",
                                               "2147483647",
                                               "-2147483648",
                                               "[]",
                                               "[0]",
                                               "[1, 0]",
                                               "[-1, 1, 0]",
                                               "[1, 1, 9, 9]",
                                               "[2147483647, 2147483647]",
                                               "[1e30, -1e30, .nan, 0]",
                                               "[[0, 0, 0], [0, 0, 0]]",
                                               "[[1e30, 0, 1], [.nan, 1, -1e30]]",
                                               "[[1, 1], [5, 1], [5, 5]]",
                                               "[[[1]]]",
                                               "~",
                                               "''",
                                               "frame",
                                               "gray",
                                               "found",
                                               "[frame, gray]",
                                               "[gray, 0]",
                                               "[found, found]",
                                               "f32",
                                               "i32",
                                               "u16",
                                               "nv12"};
  const std::size_t start = file.find("  out: {op: ");
  if (start == std::string::npos) return;
  std::vector<std::size_t> places;
  for (std::size_t at = start + 10; (at = file.find(": ", at + 1)) < file.find('\n', start);) places.push_back(at + 2);
  if (places.empty()) return;
  const std::size_t chosen = random() % places.size();
  const std::size_t end =
      chosen + 1 < places.size() ? file.rfind(',', places[chosen + 1]) : file.find('}', places[chosen]);
  file.replace(places[chosen], end - places[chosen], values[random() % values.size()]);
}

const bool added = add_target({"pipeline_file", seeds, run, mutate});

}  // namespace
}  // namespace skerry::fuzz
