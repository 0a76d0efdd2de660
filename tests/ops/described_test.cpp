// Checks the ops from their descriptions alone, so that a new one is compared with its reference at once, and must
// state its traits. With --gtest_repeat, each round draws other uses.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "backends/halide/compile/emitter.hpp"
#include "core/backends.hpp"
#include "core/node.hpp"
#include "core/type_rules.hpp"
#include "ops/geometry_probe.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using enum DType;

/// Draws the pictures, arguments and parameters of an op.
class Draw {
 public:
  explicit Draw(unsigned seed) : random_(seed) {}

  /// A use of the op that is `wanted` and is not lowered to other ops, or nothing if so many draws find none.
  std::optional<Graph> use_of(const Op& op, const std::function<bool(const Operation&)>& wanted, int tries) {
    std::optional<Graph> graph;
    while (!graph && tries-- > 0) graph = try_use_of(op, wanted);
    return graph;
  }

 private:
  std::optional<Graph> try_use_of(const Op& op, const std::function<bool(const Operation&)>& wanted) {
    const int channels = any_of({1, 1, 2, 3, 4});
    const Type type = Type::image(PixelFormat::plain(channels, any_of({u8, u8, u16, i16, i32, f32})));
    Graph graph{{input("a", type), input("b", type)}, {}};
    std::vector<Argument> arguments;
    for (const Port& port : op.ports) {
      const int count = std::min(port.min + (arguments.empty() ? any_of({0, 1}) : 0), port.max);
      for (int k = 0; k < count; ++k)
        arguments.emplace_back(port.name, arguments.empty() ? graph.inputs[0] : argument(graph.inputs[1]));
    }
    Params params;
    for (const Param& param : op.params)
      if ((!param.optional && !param.fallback.given()) || any_of({true, false})) params.set(param.name, value(param));
    error_of([&] {
      const Value use = step(op.name, arguments, params);
      const Operation& operation = primitive(use).node().operation;
      if (operation.op == &op && wanted(operation)) graph.outputs.push_back(use);
    });
    return graph.outputs.empty() ? std::nullopt : std::optional(graph);
  }

  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::vector<double> numbers(int count, double low = -1000, double high = 1000) {
    std::vector<double> drawn(count);
    for (double& number : drawn) number = std::clamp(any_of({-2.0, -0.7, 0.0, 0.3, 1.0, 1.0, 3.0, 20.5}), low, high);
    return drawn;
  }

  std::vector<double> integers(int count, const Param& param) {
    std::vector<double> drawn(count);
    for (double& number : drawn) number = std::clamp<double>(any_of({0, 1, 1, 2, 3, 5, 8, 13}), param.min, param.max);
    return drawn;
  }

  Value argument(const Value& picture) {
    const auto near = [&](double number, double by) { return number + (by * numbers(1, -2, 2)[0]); };
    std::vector map{near(1, 0.21), near(0, 0.21), near(0, 3.1), near(0, 0.21), near(1, 0.21), near(0, 3.1)};
    switch (random_() % 8) {
      case 0:
        return numbers(1)[0];
      case 1:
        return constant(Tensor::of(f64, {2, 3}, map));
      case 2:
        map.insert(map.end(), {near(0, 0.0013), near(0, 0.0013), 1});
        return constant(Tensor::of(f64, {3, 3}, map));
      case 3:
        return constant(Tensor::of(u8, {256}, numbers(256)));
      case 4:
        return constant(Tensor::of(f64, {1, 4}, {40, 5, 60, 20}));
      default:
        return picture;
    }
  }

  ParamValue value(const Param& param) {
    if (!param.choices.empty()) return param.choices[random_() % param.choices.size()];
    const int count = any_of({1, 3, 4});
    switch (param.kind) {
      case ParamKind::flag:
        return any_of({true, false});
      case ParamKind::integer:
        return integers(1, param)[0];
      case ParamKind::integers:
        return integers(count, param);
      case ParamKind::size:
        return integers(2, param);
      case ParamKind::number:
        return numbers(1, param.min, param.max)[0];
      case ParamKind::numbers:
        return numbers(count, param.min, param.max);
      case ParamKind::tensor:
        return Tensor::of(f32, {count, 3}, numbers(3 * count));
      default:
        return {};
    }
  }

  std::mt19937 random_;
};

std::string text_of(const Operation& operation) {
  std::string text = operation.op->name;
  for (const Type& type : operation.inputs) text += ", " + to_string(type);
  for (const auto& [name, value] : operation.params) text += ", " + name + ": " + to_string(value);
  return text;
}

/// The table's cases hold each op to a closer bound for each element type.
void expect_agreement(const Op& op, const Tensor& fused, const Tensor& reference) {
  const std::vector<double> got = fused.numbers();
  const std::vector<double> wanted = reference.numbers();
  ASSERT_EQ(fused.shape(), reference.shape());
  double largest = 1;
  for (const double number : wanted) largest = std::isfinite(number) ? std::max(largest, std::abs(number)) : largest;
  const bool real = fused.dtype() == f16 || fused.dtype() == f32 || fused.dtype() == f64;
  const double bound = std::max(real || op.tolerance == 0 ? 0.0 : 1.0, op.tolerance * largest);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const bool same = got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]));
    ASSERT_TRUE(same || std::abs(got[i] - wanted[i]) <= bound) << got[i] << " is not " << wanted[i] << " at " << i;
  }
}

TEST(Described, EveryFusedOpAgreesWithItsReference) {
  static unsigned round = 0;
  Draw draw(++round);
  for (const Op* op : all_ops()) {
    const halide::Emitter* emitter = halide::find_emitter({.op = op});
    if (op->internal || !emitter || emitter->from_user) continue;
    const auto fuses = [](const Operation& operation) {
      return find_backend("halide").supports(operation).answer != Verdict::Answer::no;
    };
    const std::optional<Graph> graph = draw.use_of(*op, fuses, 10'000);
    if (!graph) {
      ADD_FAILURE() << op->name << " takes nothing that is drawn here";
      continue;
    }
    SCOPED_TRACE(text_of(primitive(graph->outputs[0]).node().operation));
    const PixelFormat format = graph->inputs[0].type().format();
    const std::vector<Data> inputs{noise(format, {67, 29}, 1), noise(format, {67, 29}, 2)};
    const auto result_on = [&](const std::string& backend) {
      const Value output = graph->outputs[0].on(backend);
      const Data data = compile({graph->inputs, {output}})(inputs)[output];
      return data.kind() == Kind::image ? data.image().tensor() : data.tensor();
    };
    expect_agreement(*op, result_on("halide"), result_on("opencv"));
  }
}

TEST(Described, EveryImageOpStatesAGeometryThatItsKernelHas) {
  static unsigned round = 0;
  Draw draw(++round);
  const auto maps_pictures = [](const Operation& operation) {
    return first_picture(operation) && operation.output.kind() == Kind::image;
  };
  int checked = 0;
  for (const Op* op : all_ops()) {
    const halide::Emitter* emitter = halide::find_emitter({.op = op});
    if (op->internal || !op->infer || forwards(*op) || (emitter && emitter->from_user)) continue;
    if (!draw.use_of(*op, maps_pictures, 1'000)) continue;
    ++checked;
    EXPECT_NE(op->geometry, Geometry::unstated) << op->name;
    if (op->geometry != Geometry::kept && op->geometry != Geometry::moved) continue;

    // A drawn use may hide the geometry: a warp may be the identity, and a threshold may pass nothing.
    // One may also feign a move: a lopsided kernel that saturates answers only two pixels beside the probe's patch.
    bool agrees = false;
    int moves = 0;
    for (int use = 0; use < 200 && !agrees; ++use) {
      const std::optional<Graph> graph = draw.use_of(*op, maps_pictures, 10'000);
      if (!graph) break;
      const Node& node = primitive(graph->outputs[0]).node();
      const Geometry found = probe_geometry(node).geometry;
      moves += op->geometry == Geometry::kept && found == Geometry::moved ? 1 : 0;
      EXPECT_LT(moves, 2) << text_of(node.operation);
      agrees = (found == Geometry::kept) == (op->geometry == Geometry::kept);
    }
    EXPECT_TRUE(agrees) << op->name;
  }
  EXPECT_GE(checked, 55);
}

}  // namespace
}  // namespace skerry::test
