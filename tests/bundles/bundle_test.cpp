#include "core/machine.hpp"
#include "helpers.hpp"
#include "skerry/ops/time.hpp"

namespace skerry::test {
namespace {

const PixelFormat bgr = PixelFormat::of(Color::bgr);

class Bundle : public testing::Test {
 protected:
  /// A small one with a model, a constant and machine code.
  static const std::string& bytes() {
    static const std::string made = [] {
      const ScratchFolder scratch;
      const Value frame = input("frame");
      const Value fixed = infer(load_model(model_path("weighted.xml")), constant(row({1, 1, 1, 1})));
      return read_bytes(
          bundled(compile({{frame}, {(frame + 1).on("halide"), fixed}}), Type::image(gray), scratch / "b"));
    }();
    return made;
  }

  std::string refusal_of(const std::string& contents) const {
    return error_of([&] { load(folder.write("b", contents)); });
  }

  ScratchFolder folder;
};

TEST_F(Bundle, KeepsCyclesAndLookingAheadForAnyChoiceOfOutputs) {
  const Value x = input("x");
  const Value before = feedback(0);
  close_cycle(before, before + x);
  const auto number = [](double value) { return Tensor::of(DType::f32, {}, {value}); };
  const Pipeline whole = load(bundled(compile({{x}, {before, upcoming(x)}}), number(0).type(), folder / "b"));
  const auto numbers_of = [&](std::size_t output) {
    std::vector<double> numbers;
    const Pipeline part = whole.with_outputs({whole.graph().outputs[output]});
    for (const Result& result : part.stream(source_of({number(1), number(2), number(3)})))
      numbers.push_back(result.outputs()[0].tensor().numbers()[0]);
    return numbers;
  };
  EXPECT_THAT(numbers_of(0), testing::ElementsAre(0, 1, 3));
  EXPECT_THAT(numbers_of(1), testing::ElementsAre(2, 3, 3));
}

TEST_F(Bundle, TakesItsFormatsAtAnySizeAndRefusesOthers) {
  const Pipeline plain = adding(7);
  save_bundle(plain, std::array{std::vector{Type::image(gray, {8, 8})}, std::vector{Type::image(bgr)}}, folder / "b");
  const Pipeline loaded = load(folder / "b", {.threads = 3});
  EXPECT_EQ(loaded.graph(), plain.graph());
  EXPECT_EQ(loaded.threads(), 3);
  for (const Image& picture : {noise(gray, {1, 1}), noise(gray, {333, 70}), noise(bgr, {65, 2})}) {
    const Result wanted = plain({picture});
    EXPECT_FALSE(generates_code([&] { EXPECT_EQ(loaded({picture}).outputs(), wanted.outputs()); }));
  }
  EXPECT_THAT(error_of([&] { loaded({noise(PixelFormat::of(Color::rgb), {4, 4})}); }),
              testing::ContainsRegex("built for the formats .*gray.*bgr.*given .*rgb.*build it again"));
}

TEST_F(Bundle, FromBeforeAFileChangedItsFormatConvertsIt) {
  const Value frame = input("frame");
  const Pipeline plain = compile({{frame}, {frame + 7}}, {{"opencv"}});
  save_bundle(plain, std::array{std::vector{Type::image(gray)}, std::vector{Type::image(photo)}}, folder / "b");
  const Pipeline older = load(rewritten(folder / "b", [](Json& content) { content.erase("readers_version"); }));
  const Image orange(bgr, {9, 5});
  for (int y = 0; y < orange.height(); ++y)
    for (int i = 0; i < 3 * orange.width(); ++i) orange.row(y)[i] = 20 + (100 * (i % 3));
  const Data wanted = plain({orange}).outputs()[0];
  EXPECT_LE(difference(older({orange}).outputs()[0], wanted), 2);
  for (const Result& result : older.stream(source_of({orange, orange})))
    EXPECT_LE(difference(result.outputs()[0], wanted), 2);
  EXPECT_THAT(older.explain(std::vector{orange.type()}), HasSubstr("9x5 i420"));

  // Tone-mapped video is YUV with another matrix.
  const Image video({.color = Color::i444, .matrix = YuvMatrix::bt709}, {9, 5});
  for (int plane = 0; plane < 3; ++plane)
    for (int y = 0; y < video.height(); ++y)
      std::fill_n(video.row(y, plane), video.width(), std::array{120, 80, 180}[plane]);
  EXPECT_LE(difference(older({video}).outputs()[0], plain({video}).outputs()[0]), 3);
  EXPECT_THAT(error_of([&] { older({noise(PixelFormat::of(Color::bgr, DType::u16), {4, 4})}); }),
              HasSubstr("build it again"));
}

TEST_F(Bundle, KeepsStateAndRatesInAStream) {
  const Value frame = input("frame");
  const Pipeline plain = compile({{frame}, {abs_diff(frame, previous(frame)), hold(every(frame, 2))}}, {{"opencv"}});
  const Pipeline loaded = load(bundled(plain, Type::image(gray), folder / "b"));
  const auto run = [](const Pipeline& pipeline) {
    std::vector<std::vector<Data>> all;
    for (const Result& result :
         pipeline.stream(source_of({noise(gray, {9, 9}, 1), noise(gray, {9, 9}, 2), noise(gray, {9, 9}, 3)})))
      all.push_back(result.outputs());
    return all;
  };
  EXPECT_EQ(run(loaded).size(), 3U);
  EXPECT_EQ(run(loaded), run(plain));
}

TEST_F(Bundle, GivesAnyChoiceOfOutputsAndLeavesOutAnImageThatIsNotWanted) {
  const Value a = input("a");
  const Value b = input("b");
  const Value sum = a + b;
  const Pipeline plain = compile({{a, b}, {~a, sum, ~sum}}, {{"opencv"}});
  const std::vector<Data> pictures{noise(gray, {9, 9}, 1), noise(gray, {9, 9}, 2)};
  const std::vector types{pictures[0].type(), pictures[1].type()};
  save_bundle(plain, std::array{types}, folder / "b");
  const Pipeline loaded = load(folder / "b");
  const std::vector<Value>& outputs = loaded.graph().outputs;
  const std::vector<Data> all = plain(pictures).outputs();

  EXPECT_EQ(loaded.with_outputs({outputs[2], outputs[0]})(pictures).outputs(), (std::vector{all[2], all[0]}));
  EXPECT_EQ(loaded.with_outputs({loaded.graph().inputs[1]})(pictures).outputs(), std::vector{pictures[1]});
  EXPECT_THAT(loaded.with_outputs({outputs[1]}).explain(types), testing::Not(HasSubstr("bitwise_not")));
  EXPECT_THAT(error_of([&] { loaded.with_outputs({outputs[0]})({pictures[0], {}}); }),
              HasSubstr("'b' was given nothing"));
}

TEST_F(Bundle, IsRefusedWhereverItIsDamagedOrCutShort) {
  ASSERT_EQ(refusal_of(bytes()), "no error");
  // Every byte of the header and of the end, and a byte of every 97 between.
  for (std::size_t at = 0; at < bytes().size(); at += at < 64 || at + 128 > bytes().size() ? 1 : 97) {
    std::string changed = bytes();
    changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
    ASSERT_THAT(refusal_of(changed), HasSubstr("damaged")) << "byte " << at;
    ASSERT_TRUE(is_bundle(folder / "b")) << "byte " << at;
    ASSERT_THAT(refusal_of(bytes().substr(0, at + 1 == bytes().size() ? at : at + 1)), HasSubstr("cut short")) << at;
  }
  EXPECT_THAT(refusal_of(bytes() + "x"), HasSubstr("other bytes follow"));
}

TEST_F(Bundle, IsRefusedIfItIsNewerOrSomethingElse) {
  std::string newer = bytes();
  ++newer[8];
  EXPECT_THAT(refusal_of(newer), HasSubstr("use a newer Skerry"));
  const std::string newer_plan = rewritten(folder.write("b", bytes()), [](Json& content) {
    content.update({{"plan_version", plan_version + 1}, {"skerry", "99.0"}});
  });
  EXPECT_THAT(error_of([&] { load(newer_plan); }), HasSubstr("newer Skerry, version 99.0"));

  EXPECT_THAT(refusal_of(""), HasSubstr("not a bundle"));
  EXPECT_THAT(refusal_of("#SKERRY\nskerry: 1\n"), HasSubstr("not a bundle"));
  EXPECT_FALSE(is_bundle(folder / "b"));
  EXPECT_THAT(refusal_of(std::string(store::as_text(graph_to_bytes(adding(1).graph())))), HasSubstr("holds a graph"));
  EXPECT_THAT(error_of([&] { load(folder / "none"); }), HasSubstr("none': there is no such file"));
  EXPECT_THAT(error_of([&] { load(folder / ""); }), HasSubstr("it is a folder"));
}

TEST_F(Bundle, OfAnOlderPlanIsCompiledAgainFromItsGraph) {
  const std::string current = folder.write("b", bytes());
  const std::string older = rewritten(current, [](Json& content) {
    content.update({{"plan_version", oldest_plan_version - 1}, {"plans", "unreadable"}});
  });
  EXPECT_EQ(load(older)({noise(gray, {9, 9})}).outputs(), load(current)({noise(gray, {9, 9})}).outputs());
}

TEST_F(Bundle, ReadsTheSourceModelsIfTheirExportsAreForAnotherEngine) {
  const std::string other = rewritten(folder.write("b", bytes()), [](Json& content) {
    Json& answers = content["models"][0]["answers"];
    ASSERT_GE(answers.size(), 2U);
    answers = {{"of another version", answers.front()}};
  });
  EXPECT_EQ(load(other)({noise(gray, {9, 9})}).outputs()[1], row({1, 2, 3, 4}));
}

TEST_F(Bundle, NamesTheOpOrBackendOfAMissingPlugin) {
  const auto refusal_with = [&](const std::string& pointer) {
    const auto rename = [&](Json& content) { content.at(Json::json_pointer(pointer)) = "mine"; };
    return error_of([&] { load(rewritten(folder.write("b", bytes()), rename)); });
  };
  EXPECT_THAT(refusal_with("/graph/nodes/2/op"), testing::ContainsRegex("the op 'mine'.*load the plugin"));
  EXPECT_THAT(refusal_with("/plans/0/plan/steps/0/backend"), testing::ContainsRegex("backend 'mine'.*load the plugin"));
}

TEST_F(Bundle, ThatCannotBeBuiltLeavesTheOldFile) {
  const std::string path = folder.write("b", "old");
  EXPECT_THAT(error_of([&] { bundled(adding(1), Type::region(), path); }), HasSubstr("add"));
  EXPECT_THAT(error_of([&] { bundled(adding(1), Type::image(gray), path, "riscv"); }), HasSubstr("x86-64 and arm64"));
  EXPECT_THAT(error_of([&] { save_bundle(adding(1), {}, path); }), HasSubstr("needs a format"));
  EXPECT_EQ(read_bytes(path), "old");
}

TEST_F(Bundle, HoldsEachFormOfModelWithoutItsFiles) {
  for (const char* name : {"weighted.onnx", "weighted.xml", "weighted.bin", "weighted.blob", "relu.tflite",
                           "external.onnx", "external.onnx.data"})
    folder.write(std::string("models/") + name, read_bytes(model_path(name)));
  export_model(load_model(folder / "models/weighted.onnx"), folder / "models/exported");
  std::vector<Model> models;
  for (const char* name : {"weighted.xml", "weighted.blob", "relu.tflite", "exported"})
    models.push_back(load_model(folder / "models/" + name));
  for (const std::string& engine : engines_built())
    for (const char* name : {"weighted.onnx", "external.onnx"})
      models.push_back(load_model(folder / "models/" + name, {.engine = engine, .batch = 2}));

  Graph graph;
  for (const Model& model : models)
    graph.outputs.push_back(infer(model, constant(Tensor::of(DType::f32, model->info.inputs[0].type.shape(), {2}))));
  const std::vector<Data> wanted = compile(graph)({}).outputs();
  save_bundle(compile(graph), std::array{std::vector<Type>{}}, folder / "b");
  const std::vector<std::byte> bytes = graph_to_bytes(graph);
  std::filesystem::remove_all(folder / "models");
  EXPECT_EQ(load(folder / "b")({}).outputs(), wanted);
  EXPECT_EQ(compile(graph_from_bytes(bytes))({}).outputs(), wanted);
}

TEST(StoredGraph, IsRefusedIfItIsNestedWithoutEnd) {
  EXPECT_THAT(error_of([] { store::from_cbor(std::string(1'000'000, '\x81')); }), HasSubstr("nested too deeply"));
}

TEST(StoredGraph, KeepsMarksTypesAndConstantsExactly) {
  const Value frame = input(
      "fr\xff"
      "ame",
      Type::image({.color = Color::nv12, .matrix = YuvMatrix::bt709}, {8, 6}));
  const Value unused = input("unused", Type::list(Type::record({{"a", Type::region()}, {"b", Type::object("own")}})));
  const Tensor wide(DType::i64, {1});
  wide.values<std::int64_t>()[0] = (std::int64_t{1} << 60) + 1;
  const Graph graph{{frame, unused},
                    {(frame * std::numeric_limits<double>::infinity()).named("x").on("opencv").in_island("tag"),
                     constant(wide), constant(Tensor(DType::u8, {0, 3})), frame}};
  EXPECT_EQ(graph_from_bytes(graph_to_bytes(graph)), graph);
}

}  // namespace
}  // namespace skerry::test
