#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <string>

#include "core/node.hpp"
#include "skerry/bundle.hpp"
#include "skerry/model.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {

/// One of those that make_exports.py writes.
inline std::string made(const std::string& name) { return MODELS "/" + name; }

inline Image gray_picture(Size size, int level) {
  Image picture(PixelFormat::of(Color::bgr), size);
  std::memset(picture.row(0), level, picture.plane().stride * size.height);
  return picture;
}

/// The reference backend makes no machine code, so it starts at once.
inline Data result_of(const std::function<Value(Value)>& step, const Data& frame) {
  const Value in = input("in");
  return compile({{in}, {step(in)}}, {.backends = {"opencv"}})({frame}).outputs().at(0);
}

/// The model after a round trip through the form that bundles store it in.
inline Model stored_and_read(const Model& model) {
  const Value in = input("in");
  const Graph graph = graph_from_bytes(graph_to_bytes({{in}, {infer(model, in)}}));
  return graph.outputs.at(0).node().operation.params.model("model");
}

}  // namespace skerry::test
