#include "core/node.hpp"
#include "fixture.hpp"

namespace skerry::test {
namespace {

using ::testing::ElementsAre;
using Reading = PipelineFileTest;

const Value a = input("a");
const Value b = input("b");

Graph graph_of(const Value& out) { return {{a, b}, {out.named("out")}}; }
Value numbers(const Shape& shape, std::initializer_list<double> values) {
  return constant(Tensor::of(DType::f64, shape, values));
}

TEST_F(Reading, TakesEveryKindOfParameterFromTheDescription) {
  const PipelineFile file = read(with_steps(R"(
  out: {op: probe, in: a, flag: yes, count: 0x4, gain: 1/255, way: linear, note: 12, axes: 1, means: [-.5, 2e3, +1],
        words: [x, "y z"], size: 7, kernel: [[1, 2], [3, 4]], backend: halide, island: first})"));
  const Params params{{"flag", true},
                      {"count", 4},
                      {"gain", 1.0 / 255},
                      {"way", "linear"},
                      {"note", "12"},
                      {"axes", 1},
                      {"means", std::vector{-0.5, 2000.0, 1.0}},
                      {"words", std::vector<std::string>{"x", "y z"}},
                      {"size", Size{7, 7}},
                      {"kernel", Tensor::of(DType::f64, {2, 2}, {1, 2, 3, 4})}};
  EXPECT_TRUE(file.graph == graph_of(step("probe", {a}, params).on("halide").in_island("first")));
  EXPECT_THAT(file.unused_inputs, ElementsAre("b"));
}

TEST_F(Reading, NumbersAtPortsAreConstants) {
  EXPECT_TRUE(read(with_steps("  out: {op: probe, in: [a, 2, 1/4, [1, 2, 3]], roi: [0, 0, 8, 9]}")).graph ==
              graph_of(step("probe",
                            {a, Value(2), Value(0.25), numbers({3}, {1, 2, 3}), {"roi", numbers({4}, {0, 0, 8, 9})}})));
}

TEST_F(Reading, StepsComeInAnyOrderAndNamesMayHoldDots) {
  const PipelineFile file = read(with_steps(R"(
  out: {op: probe, in: {input.1: raw.v2.conv/2.0, other: inf}}
  raw.v2: {op: pass, in: inf}
  inf: {op: pass, in: [b]})"));
  const Value inf = step("pass", {b});
  EXPECT_TRUE(file.graph ==
              graph_of(step("probe", {{"in.input.1", step("pass", {inf})["conv/2.0"]}, {"in.other", inf}})));
}

TEST_F(Reading, AnOutputMayBeAnInputAFieldOrRepeated) {
  const Graph graph = read("skerry: 1\ninputs: a\noutputs: [a, a.x, a]").graph;
  EXPECT_THAT(output_names(graph), ElementsAre("a", "a.x", "a"));
  EXPECT_EQ(&graph.outputs[0].node(), &graph.inputs[0].node());
}

TEST_F(Reading, InputsMayHaveTypes) {
  const Graph graph = read(R"(skerry: 1
inputs:
  frame: {kind: image, color: nv12, matrix: bt709, size: [64, 48]}
  boxes: {kind: tensor, shape: [-1, 4], list: true}
  other:
outputs: [frame])")
                          .graph;
  PixelFormat format = PixelFormat::of(Color::nv12);
  format.matrix = YuvMatrix::bt709;
  EXPECT_EQ(graph.inputs[0].type(), Type::image(format, {64, 48}));
  EXPECT_EQ(graph.inputs[1].type(), Type::list(Type::tensor(DType::f32, {any_size, 4})));
  EXPECT_FALSE(graph.inputs[2].type().known());
}

const std::string two_models = R"(skerry: 1
inputs: [a]
models:
  net:
    path: nets/net.xml
    engine: openvino
    device: CPU
    mode: async
    requests: 2
    batch: 4
    config: {NUM_STREAMS: 2}
    labels: ярлыки 1.txt
    input: {color: rgb, scale: 1/255}
    inputs: {input.1: {color: gray}}
    reshape: {input.1: [1, 1, -1, -1]}
  spare: {path: "hf://owner/repo/broken.onnx", labels: [cat, dog]}
steps:
  out: {op: probe, in: a, model: net}
  idle: {op: probe, in: 1, model: spare}
outputs: [out]
)";

TEST_F(Reading, LoadsOnlyTheModelsThatOutputsNeed) {
  const std::string labels = folder.write("ярлыки 1.txt",
                                          "\xef\xbb\xbf"
                                          "cat\r\nsea lion");
  const PipelineFile file = read(two_models, {.precision = "auto"});
  ASSERT_EQ(file.models.size(), 1U);
  EXPECT_EQ(file.models[0]->path, folder / "nets/net.xml");
  const ModelOptions expected{.name = "net",
                              .engine = "openvino",
                              .device = "CPU",
                              .mode = RequestMode::async,
                              .requests = 2,
                              .batch = 4,
                              .config = {{"NUM_STREAMS", "2"}},
                              .precision = "auto",
                              .labels = {"cat", "sea lion"},
                              .input = {{"color", "rgb"}, {"scale", 1.0 / 255}},
                              .inputs = {{"input.1", {{"color", "gray"}}}},
                              .reshape = {{"input.1", {1, 1, any_size, any_size}}}};
  EXPECT_TRUE(file.models[0]->options == expected);
  EXPECT_THAT(file.files, ElementsAre(folder / "p.yaml", folder / "nets/net.xml", folder / "nets/net.bin", labels,
                                      "hf://owner/repo/broken.onnx"));
}

TEST_F(Reading, SettingsReplaceAddAndRemoveValues) {
  const PipelineFile file = read(
      two_models, {.settings = {"models.net.labels=[x]", "models.net.engine=", "models.net.inputs.input.1.color=bgr",
                                "models.net.inputs.new.color=rgb", "steps.out.note=a=b",
                                "steps.more={op: pass, in: out}", "outputs.0=more"}});
  const ModelOptions& options = file.models[0]->options;
  EXPECT_THAT(options.labels, ElementsAre("x"));
  EXPECT_EQ(options.engine, "");
  EXPECT_EQ(options.inputs.at("input.1").text("color"), "bgr");
  EXPECT_EQ(options.inputs.at("new").text("color"), "rgb");
  EXPECT_EQ(file.graph.outputs[0].node().inputs[0].node().operation.params.text("note"), "a=b");
}

TEST_F(Reading, ASettingWithoutAValueRemovesAnyEntry) {
  const PipelineFile file = read(
      "skerry: 1\ninputs: {a: {kind: region}}\nmodels:\n  net: {path: x, config: {A: b}}\n  bad: {}\nsteps:\n"
      "  out: {op: probe, in: a, model: net}\n  more: {op: none}\noutputs: [more, out]",
      {.settings = {"models.net.config.A=", "models.bad=", "steps.more=", "outputs.0=", "inputs.a="}});
  EXPECT_TRUE(file.models.at(0)->options.config.empty());
  EXPECT_EQ(file.graph.outputs.size(), 1);
  EXPECT_EQ(file.graph.inputs.at(0).type(), Type());
  EXPECT_THAT(refusal(with_steps("  out: {op: pass, in: a}"), {.settings = {"steps.out.gian="}}),
              ::testing::HasSubstr("unknown key 'gian'"));
}

TEST_F(Reading, AliasesAndMergeKeysWork) {
  const PipelineFile file = read(with_steps(R"(
  first: &common {op: probe, in: a, gain: &gain 2, count: 5}
  out: {<<: *common, in: first, means: [*gain]})"));
  Params params{{"gain", 2}, {"count", 5}};
  const Value first = step("probe", {a}, params);
  EXPECT_TRUE(file.graph == graph_of(step("probe", {first}, params.set("means", 2))));
}

TEST_F(Reading, FilesAsPeopleSaveThemAreTheSame) {
  const std::string clean = with_steps("  out: {op: probe, in: a, note: é}  # why");
  std::string crlf;
  for (const char c : clean) crlf += c == '\n' ? " \r\n" : std::string(1, c);
  std::string utf16 = "\xff\xfe";
  for (const char c : clean)
    if (c != "é"[0]) utf16 += {c == "é"[1] ? '\xe9' : c, '\0'};
  const std::string json =
      R"({"skerry":1,"inputs":["a","b"],"steps":{"out":{"op":"probe","in":"a","note":"\u00e9"}},"outputs":["out"]})";
  for (const std::string& text :
       {"\xef\xbb\xbf" + clean, crlf, utf16, clean.substr(0, clean.size() - 1), "---\n" + clean + "---\n", json})
    EXPECT_TRUE(read(text).graph == graph_of(step("probe", {a}, {{"note", "é"}}))) << text;
}

TEST_F(Reading, AChainOfAHundredThousandStepsNeedsNoDeepStack) {
  constexpr int length = 100'000;
  std::string steps = "  out: {op: pass, in: s1}\n";
  for (int i = 1; i < length; ++i)
    steps += "  s" + std::to_string(i) + ": {op: pass, in: s" + std::to_string(i + 1) + "}\n";
  const std::string last = "  s" + std::to_string(length) + ": {op: pass, in: ";
  EXPECT_EQ(in_order(read(with_steps(steps + last + "a}")).graph.outputs).size(), length + 2U);
  EXPECT_THAT(refusal(with_steps(steps + last + "out}")), ::testing::HasSubstr("99950 more steps"));
}

TEST_F(Reading, LocatesLaterErrorsByTheirStep) {
  const PipelineFile file = read(with_steps("  it's: {op: pass, in: a}\n  out: {op: pass, in: it's.x}"));
  EXPECT_EQ(file.locate("step 'it's': no"), folder / "p.yaml:4: step 'it's': no");
  EXPECT_EQ(file.locate("step 'it's.x': no"), folder / "p.yaml:5: step 'it's.x': no");
  EXPECT_EQ(file.locate("step 'other': no"), "step 'other': no");
}

TEST_F(Reading, ASourcesFileGivesEachSourceItsConstants) {
  const PipelineFile file = read(
      "skerry: 1\ninputs: {zone: {kind: tensor, dtype: i32, shape: [2]}, frame: , idle: }\noutputs: [frame, zone]");
  const auto sources = [&](const std::string& text) { return load_sources_file(folder.write("s.yaml", text), file); };
  const std::vector<SourceEntry> found = sources(R"(sources:
  door: {url: "rtsp://camera.invalid/1", constants: {zone: [1, 2]}}
  yard: {url: yard.mp4, constants: {zone: [3, 4]}})");
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].name, "door");
  EXPECT_EQ(found[0].url, "rtsp://camera.invalid/1");
  EXPECT_EQ(found[1].url, folder / "yard.mp4");
  EXPECT_EQ(found[1].input, 1U);
  EXPECT_TRUE(found[1].constants[0] == Data(Tensor::of(DType::i32, {2}, {3, 4})));

  using ::testing::HasSubstr;
  EXPECT_THAT(error_of([&] { sources("sources:\n  door: a.mp4"); }),
              HasSubstr("s.yaml:2: source 'door': its URL feeds one of zone and frame"));
  EXPECT_THAT(error_of([&] { sources("sources:\n  door: {url: a.mp4, constants: {zoen: 1}}"); }),
              HasSubstr("did you mean 'zone'?"));
  for (const std::string start : {"", "sources: ", "sources:\n  door:\n    "})
    EXPECT_THAT(error_of([&] { sources(start + "rtsp://me:secret@camera.invalid/1: x"); }),
                AllOf(HasSubstr("s.yaml:"), Not(HasSubstr("secret"))));
}

}
}
