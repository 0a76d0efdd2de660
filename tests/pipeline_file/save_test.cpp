#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>

#include "fixture.hpp"

namespace skerry::test {
namespace {

using ::testing::HasSubstr;

const std::vector<std::string> odd_texts{
    "x",   "x.y",    "x.y.z", "1",    "1.0", "1/2",  "null", "~",       "true",    "<<",     "a: b",     "#",  "- x",
    "[x]", "it's\"", " x ",   "a\nb", "\t",  "лицо", "*a",   "output0", "field_2", "\\n%!&", "\x01\x7f", "op", "x,y"};

class RandomGraph {
 public:
  RandomGraph(unsigned seed, std::vector<Model> models) : random_(seed), models_(std::move(models)) {
    for (const Op* op : all_ops())
      if (!op->internal) ops_.push_back(op);
  }

  Graph make() {
    Graph graph{.inputs = {input("in " + pick(odd_texts)), input("typed", type(0))}};
    values_ = graph.inputs;
    for (int i = 0; i < 12; ++i) add_step();
    for (int i = 0; i < 3; ++i) {
      const Value output = values_[values_.size() - 1 - below(4) % values_.size()];
      graph.outputs.push_back(output.name().empty() ? output : output.named(std::to_string(i) + pick(odd_texts)));
    }
    return graph;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool chance(std::size_t one_in) { return below(one_in) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Type type(int depth) {
    PixelFormat format =
        PixelFormat::of(static_cast<Color>(pick<int>({0, 1, 4, 9, 10})), pick<DType>({DType::u8, DType::u16}));
    if (format.planar()) format.matrix = YuvMatrix::bt2020, format.range = YuvRange::full;
    if (depth == 0 && chance(6)) return Type::record({{pick(odd_texts), type(1)}, {"other", type(1)}});
    const Type entry = pick<Type>({Type::image(format), Type::image(PixelFormat::plain(2, DType::f32), {3, 4}),
                                   Type::tensor(DType::i64, {}), Type::tensor(DType::f16, {any_size, 0}),
                                   Type::region(), Type::classes(), Type::object(pick(odd_texts))});
    return depth == 0 && chance(3) ? Type::list(entry) : entry;
  }

  Tensor tensor(DType dtype, const Shape& shape) {
    std::vector<double> numbers(static_cast<std::size_t>(shape.elements()));
    for (double& number : numbers) number = pick<double>({0, -0.0, 1, 0.1, -7, 1e-300, 1.0 / 3, 1e9});
    return Tensor::of(dtype, shape, numbers);
  }

  double number(const Param& param) {
    const double low = std::max(param.min, 1.0);
    const bool whole = param.kind != ParamKind::number && param.kind != ParamKind::numbers;
    return std::min(param.max, low + (whole ? static_cast<double>(below(5)) : std::sqrt(below(99))));
  }

  ParamValue param_value(const Param& param) {
    const std::string text = param.choices.empty() ? (chance(9) ? "" : pick(odd_texts)) : pick(param.choices);
    switch (param.kind) {
      case ParamKind::flag:
        return chance(2);
      case ParamKind::integer:
      case ParamKind::number:
        return number(param);
      case ParamKind::text:
        return text;
      case ParamKind::integers:
      case ParamKind::numbers:
        return std::vector(below(4), number(param));
      case ParamKind::size:
        return std::vector{number(param), number(param)};
      case ParamKind::texts:
        return std::vector(below(3), text);
      case ParamKind::tensor:
        return tensor(DType::f64, pick<Shape>({{}, {1}, {2, 3}}));
      case ParamKind::model:
        break;
    }
    return pick(models_);
  }

  Value argument() {
    if (chance(6)) return values_[0][pick(odd_texts)];
    if (!chance(4)) return pick(values_);
    const DType dtype = chance(2) ? DType::f64 : static_cast<DType>(below(10));
    return constant(tensor(dtype, pick<Shape>({{}, {1}, {3}, {1, 1}, {2, 1, 2}, {0}, {0, 3}, {2, 0}})));
  }

  void add_step() {
    const Op& op = chance(4) ? find_op(pick<std::string>({"probe", "field"})) : *pick(ops_);
    std::vector<Argument> arguments;
    for (const Port& port : op.ports) {
      const int count = std::min(port.max, port.min + static_cast<int>(below(3)));
      for (int i = 0; i < count; ++i) {
        const bool by_name = port.keyed && chance(2);
        arguments.emplace_back(by_name ? port.name + "." + pick(odd_texts) + std::to_string(i) : port.name, argument());
      }
    }
    // An input without a type puts off the type rules, which random arguments would rarely pass.
    const auto typed = [](const Argument& given) { return given.value.type().known(); };
    if (!arguments.empty() && op.name != "probe" && std::ranges::all_of(arguments, typed))
      arguments[0].value = values_[0];
    Params params;
    for (const Param& param : op.params)
      if (chance(2) || (!param.optional && !param.fallback.given())) params.set(param.name, param_value(param));
    // Only `constant` has nothing to wait for, and its shape must fit its value.
    if (op.name == "constant") params.set("shape", {});
    if (arguments.empty() && op.name != "constant") return;
    Value value = step(op.name, std::move(arguments), params);
    if (chance(3)) value = value.named(pick(odd_texts));
    if (chance(5)) value = value.on(pick(odd_texts));
    values_.push_back(chance(5) ? value.in_island(pick(odd_texts)) : value);
  }

  std::mt19937 random_;
  std::vector<Model> models_;
  std::vector<const Op*> ops_;
  std::vector<Value> values_;
};

class Saving : public PipelineFileTest {
 protected:
  std::string text_of(const Graph& graph) const {
    save_pipeline_file(graph, path);
    return {std::istreambuf_iterator<char>(std::ifstream(path).rdbuf()), {}};
  }

  std::string path = folder / "saved.yaml";
};

TEST_F(Saving, RandomGraphsOfEveryOpLoadEqual) {
  const ModelOptions full{.name = "net",
                          .engine = "onnxruntime",
                          .device = "1",
                          .mode = RequestMode::sync,
                          .requests = 3,
                          .batch = 2,
                          .config = {{"a.b", "null"}, {"c", ""}},
                          .precision = "auto",
                          .labels = odd_texts,
                          .input = {{"color", "rgb"}, {"mean", 0.5}, {"std", std::vector{1.0, 2.0, 3.0}}},
                          .inputs = {{"input.1", {{"size", Size{2, 3}}}}, {"plain", {}}},
                          .reshape = {{"0", {1, any_size}}}};
  const std::string relative = std::filesystem::relative(folder.write("nets/a b.onnx", ""));
  const std::vector<Model> models{fake_model(relative, full), fake_model("hf://owner/repo/net.onnx", {.name = "net"}),
                                  fake_model(folder / "other.tflite", {.name = "1"})};
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const Graph graph = RandomGraph(seed, models).make();
    const std::string text = text_of(graph);
    Graph loaded;
    ASSERT_EQ(error_of([&] { loaded = read_path(path).graph; }), "no error") << "seed " << seed << "\n" << text;
    ASSERT_TRUE(loaded == graph) << "seed " << seed << "\n" << text;
  }
}

TEST_F(Saving, WritesWhatAPersonWould) {
  const std::string text = R"(skerry: 1
inputs: [frame]
steps:
  raw: {op: pass, in: frame, island: first}
  out: {op: probe, in: [raw.scores, 0.5], roi: [0, 0, 8, 9], gain: 2}
outputs: [out]
)";
  EXPECT_EQ(text_of(read(text).graph), text);
}

TEST_F(Saving, KeepsTrivialGraphsAndSpecialNumbers) {
  const Value frame = input("frame");
  const Value twice = step("pass", {frame});
  const Value special = constant(Tensor::of(DType::f32, {3}, {NAN, INFINITY, -INFINITY}));
  for (const Graph& graph : {Graph{{frame}, {frame, frame}}, Graph{{frame}, {twice, twice}}, Graph{{}, {special}},
                             Graph{{frame}, {frame.named("copy"), 2.5}}}) {
    const std::string text = text_of(graph);
    EXPECT_TRUE(read_path(path).graph == graph) << text;
  }
}

TEST_F(Saving, RefusesWhatAFileCannotHoldAndKeepsTheOldFile) {
  const Value frame = input("frame");
  const std::string old = text_of({{frame}, {frame}});
  const auto refusal = [&](const Graph& graph) { return error_of([&] { save_pipeline_file(graph, path); }); };
  EXPECT_THAT(refusal({{}, {step("pass", {frame})}}), HasSubstr("not among the graph's inputs"));
  EXPECT_THAT(refusal({{frame}, {step("pass", {frame}).named("frame")}}), HasSubstr("rename it"));
  EXPECT_THAT(refusal({{frame}, {step("probe", {frame}, {{"model", fake_model("", {})}})}}), HasSubstr("from memory"));
  EXPECT_THAT(refusal({{frame}, {frame.named("\xff")}}), HasSubstr("UTF-8"));
  EXPECT_EQ(std::filesystem::file_size(path), old.size());
}

}
}
