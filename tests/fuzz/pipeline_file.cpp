// Pipeline files, from one for each op.
#include "core/fail.hpp"
#include "core/read_bytes.hpp"
#include "files.hpp"
#include "fuzz.hpp"
#include "skerry/expr.hpp"

namespace skerry::fuzz {
namespace {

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
)",
                                 R"(skerry: 1
import: [library.yaml]
inputs: [frame]
models: {net: {input: {scale: 2}}}
functions:
  scaled: {in: [x], params: {size: [4, 2], how: null}, steps: {y: {op: resize, in: x, size: size, interpolation: how}}, out: y}
steps:
  small: {op: scaled, in: frame, how: nearest}
  found: {op: detect, in: small, model: net, decoder: rows}
  out: {op: affine, in: {x: small}, gain: 0.5, bias: small}
outputs: [out, found]
)"};
  for (const Recipe& recipe : recipes()) files.emplace_back(recipe.text);
  for (const Op* op : all_ops())
    if (!op->internal)
      files.insert(files.end(),
                   {file_with(*op, "gray", false), file_with(*op, "found", false), file_with(*op, "frame", true)});
  return files;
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

const bool added = add_target({"pipeline_file", seeds, run_file, mutate});

}  // namespace
}  // namespace skerry::fuzz
