#include <filesystem>
#include <random>

#include "engines/models.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;

std::string bytes_of(const std::string& name) { return read_bytes(model_path(name)); }

Model from_memory(const std::string& model, const std::string& weights = "", const ModelOptions& options = {}) {
  return load_model({std::as_bytes(std::span(model)), std::as_bytes(std::span(weights))}, options);
}

auto is_clean() {
  return AllOf(Not(HasSubstr("src/")), Not(HasSubstr(".cpp")), Not(HasSubstr(".cc")), Not(HasSubstr("\n")));
}

TEST(Loading, ReadsEachFormatFromAFileAndFromMemory) {
  const Tensor in = row({-1, 1, 1, 1});
  for (const char* name : {"weighted.onnx", "weighted.xml", "weighted.blob"})
    EXPECT_EQ(run_once(load_model(model_path(name)), in), row({-1, 2, 3, 4})) << name;
  EXPECT_EQ(run_once(from_memory(bytes_of("weighted.xml"), bytes_of("weighted.bin")), in), row({-1, 2, 3, 4}));
  for (const std::string& engine : engines_built())
    EXPECT_EQ(run_once(from_memory(bytes_of("weighted"), "", {.engine = engine}), in), row({-1, 2, 3, 4}));
  EXPECT_EQ(run_once(load_model(model_path("relu.tflite")), in), row({0, 1, 1, 1}));
  EXPECT_EQ(run_once(from_memory(bytes_of("relu.tflite")), in), row({0, 1, 1, 1}));
}

TEST(Loading, GoesByContentsAndNotByTheName) {
  const ScratchFolder folder;
  for (const std::string& engine : engines_built())
    EXPECT_EQ(load_model(folder.write("my model.ort", bytes_of("twice")), {.engine = engine})->engine, engine);
  EXPECT_EQ(load_model(folder.write("relu.lite", bytes_of("relu.tflite")))->options.name, "relu");
}

TEST(Loading, TheFirstEngineThatAcceptsAModelGetsIt) {
  EXPECT_EQ(load_model(model_path("twice"))->engine, "openvino");
  if (HAS_ONNXRUNTIME)
    EXPECT_EQ(load_model(model_path("determinant"))->engine, "onnxruntime");
  else
    EXPECT_THAT(error_of([] { load_model(model_path("determinant")); }), HasSubstr("left out of this build"));
  EXPECT_THAT(error_of([] { load_model(model_path("unknown_op")); }),
              AllOf(HasSubstr("unknown_op.onnx"), HasSubstr("Frobnicate"), HasSubstr("openvino says"),
                    HasSubstr("onnxruntime says"), is_clean()));
}

TEST(Loading, AModelThatTheDeviceCannotCompilePointsToTheOtherEngine) {
  const Tensor in = row({1, 2, 3, 4});
  EXPECT_THAT(error_of([&] { run_once(load_model(model_path("rank_by_data")), in); }),
              HasSubstr("`engine: onnxruntime`"));
  if (!HAS_ONNXRUNTIME) return;
  EXPECT_EQ(run_once(load_model(model_path("rank_by_data"), {.engine = "onnxruntime"}), in).numbers(), in.numbers());
}

TEST(Loading, AModelStaysAsItWasWhenItsFilesAreOverwritten) {
  std::vector<std::array<std::string, 3>> cases{{"openvino", "weighted.xml", "weighted.bin"}};
  for (const std::string& engine : engines_built()) cases.push_back({engine, "external.onnx", "external.onnx.data"});
  for (const auto& [engine, name, weights] : cases) {
    const ScratchFolder folder;
    folder.write(weights, bytes_of(weights));
    const Model model = load_model(folder.write(name, bytes_of(name)), {.engine = engine, .mode = RequestMode::async});
    folder.write(name, "");
    folder.write(weights, "");
    const Tensor in = Tensor::of(DType::f32, model->info.inputs[0].type.shape(), {1});
    EXPECT_EQ(run_once(model, in), run_once(load_model(model_path(name)), in)) << name << " on " << engine;
  }
}

// The hub's own client keeps files so.
TEST(Loading, FollowsALinkToTheWeights) {
  const ScratchFolder folder;
  const std::string path = folder.write("external.onnx", bytes_of("external"));
  std::filesystem::create_symlink(model_path("external.onnx.data"), path + ".data");
  for (const std::string& engine : engines_built())
    EXPECT_EQ(run_once(load_model(path, {.engine = engine}), row(Numbers(512, 2))), row(Numbers(512, 6))) << engine;
  EXPECT_THAT(error_of([] { from_memory(bytes_of("external")); }), HasSubstr("load it from a file"));
}

TEST(Loading, ABadFileGivesOneMessageWithItsNameAndTheCause) {
  const ScratchFolder folder;
  const auto half = [](const char* name) { return bytes_of(name).substr(0, bytes_of(name).size() / 2); };
  folder.write("short.bin", "ab");
  folder.write("cut/external.onnx.data", half("external.onnx.data"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {folder / "missing.onnx", "no such file"},
      {folder / "", "folder"},
      {folder.write("empty.onnx", ""), "empty"},
      {folder.write("text.onnx", "hello"), "not OpenVINO IR, ONNX"},
      {folder.write("pointer.onnx", "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
      {folder.write("page.onnx", "<!doctype html><html>"), "web page"},
      {folder.write("best.pt", "PK\x03\x04...."), "export it to ONNX"},
      {model_path("weighted.bin"), ".xml"},
      {folder.write("alone.xml", bytes_of("weighted.xml")), ".bin file of the same name"},
      {folder.write("short.xml", bytes_of("weighted.xml")), ".bin file of the same name"},
      {folder.write("half.xml", half("weighted.xml")), "again"},
      {folder.write("half.onnx", half("weighted.onnx")), "again"},
      {folder.write("half.tflite", half("relu.tflite")), "again"},
      {folder.write("half.blob", half("weighted.blob")), "again"},
      {folder.write("lost.onnx", bytes_of("external")), "'external.onnx.data', which is missing"},
      {folder.write("cut/external.onnx", bytes_of("external")), "'external.onnx.data' are cut short"},
      {model_path("one_name.tflite"), "a name of its own"},
      {model_path("text"), "cast"},
  };
  testing::internal::CaptureStderr();
  for (const auto& bad : cases)
    EXPECT_THAT(error_of([&] { load_model(bad.first); }),
                AllOf(HasSubstr(bad.first), HasSubstr(bad.second), is_clean()));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Loading, AFileCutAnywhereIsRefusedOrStillWhole) {
  for (const char* name : {"weighted.onnx", "relu.tflite"}) {
    const std::string whole = bytes_of(name);
    for (std::size_t size = 0; size < whole.size(); size += 3)
      EXPECT_THAT(error_of([&] { from_memory(whole.substr(0, size)); }), is_clean()) << name << " at " << size;
  }
}

TEST(Loading, WrongOptionsAreRefusedWithTheChoices) {
  const auto error = [](const ModelOptions& options, const char* name = "twice") {
    EXPECT_THROW(load_model(model_path(name), options), UsageError);
    return error_of([&] { load_model(model_path(name), options); });
  };
  EXPECT_THAT(error({.engine = "openvinno"}), HasSubstr("did you mean 'openvino'?"));
  EXPECT_THAT(error({.engine = "onnxruntime"}, "relu.tflite"), HasSubstr("TFLite, which onnxruntime does not read"));
  EXPECT_THAT(error({.precision = "f16"}), HasSubstr("f32 or auto"));
  EXPECT_THAT(error({.requests = -1}), HasSubstr("`requests`"));
  EXPECT_THAT(error({.engine = "openvino", .device = "abacus"}), HasSubstr("this machine has CPU"));
  EXPECT_THAT(error({.engine = "openvino", .config = {{"STREAMS", "2"}}}), HasSubstr("NUM_STREAMS"));
  if (!HAS_ONNXRUNTIME) return;
  EXPECT_THAT(error({.engine = "onnxruntime", .device = "abacus"}), AllOf(HasSubstr("'abacus'"), HasSubstr("cpu")));
  EXPECT_THAT(error({.engine = "onnxruntime", .config = {{"session.prepack", "1"}}}),
              HasSubstr("session.disable_prepacking"));
  EXPECT_THAT(error({.engine = "onnxruntime", .config = {{"intra_op_num_threads", "many"}}}), HasSubstr("'many'"));
}

TEST(Loading, DeviceAndConfigReachTheEngine) {
  const ScratchFolder folder;
  const Tensor in = row({1, 2, 3, 4});
  const auto twice = [&](const ModelOptions& options) {
    return run_once(load_model(model_path("twice"), options), in);
  };
  EXPECT_EQ(twice({.device = "cpu", .config = {{"CACHE_DIR", folder / "cache"}, {"NUM_STREAMS", "1"}}}),
            row({2, 4, 6, 8}));
  EXPECT_FALSE(std::filesystem::is_empty(folder / "cache"));
  EXPECT_EQ(twice({.device = "AUTO"}), row({2, 4, 6, 8}));
  EXPECT_THAT(error_of([&] { twice({.config = {{"NUM_STREAMS", "many"}}}); }), AllOf(HasSubstr("many"), is_clean()));
  if (!HAS_ONNXRUNTIME) return;
  EXPECT_THAT(error_of([&] { twice({.engine = "onnxruntime", .config = {{"session.load_model_format", "ORT"}}}); }),
              HasSubstr("ORT"));
}

TEST(Loading, ArithmeticIsF32UnlessToldOtherwise) {
  // bf16 has 8 bits, and would lose the fraction.
  const Tensor in = Tensor::of(DType::f32, {1, 1, 2, 2}, {1000.25});
  for (const std::string& engine : engines_built())
    EXPECT_EQ(run_once(load_model(model_path("dense"), {.engine = engine}), in), row({10002.5}));
  const Model fast = load_model(model_path("dense"), {.precision = "auto"});
  EXPECT_EQ(fast->info.faster_precision, "");
  EXPECT_NEAR(run_once(fast, in).numbers()[0], 10002.5, 100);
}

class Exporting : public OnEachEngine {
 protected:
  ScratchFolder folder;
  std::string path = folder / "means.compiled";
};

TEST_P(Exporting, AnImportedModelSeesTheSamePixelsAndGivesTheSameAnswers) {
  const Model model =
      load_model(folder.write("means.onnx", bytes_of("means")),
                 {.engine = GetParam(),
                  .labels = {"red", "green", "blue"},
                  .input = {{"color", "rgb"}, {"mean", Numbers{1, 2, 3}}, {"std", 2}, {"size", Size{6, 4}}}});
  const Image frame = noise(PixelFormat::of(Color::bgr), {20, 10});
  const Tensor answer = run_once(model, frame);
  export_model(model, path);
  std::filesystem::remove(model->path);

  for (const Model& imported :
       {load_model(path), load_model(path, {.mode = RequestMode::async, .batch = 4}), from_memory(read_bytes(path))}) {
    EXPECT_EQ(run_once(imported, frame), answer);
    EXPECT_EQ(imported->engine, GetParam());
    EXPECT_EQ(imported->options.labels, model->options.labels);
    EXPECT_EQ(imported->info.metadata, model->info.metadata);
    EXPECT_EQ(imported->info.outputs[0].name, "means");
  }
  EXPECT_NE(run_once(load_model(path, {.input = {{"std", 4}}}), frame), answer);
}

TEST_P(Exporting, AnImportedModelServesManyRequests) {
  export_model(load("twice"), path);
  EXPECT_THAT(run_on_each_request(load_model(path), row({1, 2, 3, 4})), testing::Each(row({2, 4, 6, 8})));
}

TEST_P(Exporting, WeightsInOtherFilesGoAlong) {
  export_model(load("external"), path);
  EXPECT_EQ(run_once(load_model(path), row(Numbers(512, 2))), row(Numbers(512, 6)));
}

TEST_P(Exporting, FreeAxesStayFree) {
  export_model(load("free_identity"), path);
  const Tensor in = Tensor::of(DType::f32, {1, 1, 3, 5}, {7});
  EXPECT_EQ(run_once(load_model(path), in), in);
}

TEST_P(Exporting, AReshapeOfAnImportedModelIsRefused) {
  export_model(load("means"), path);
  EXPECT_THAT(error_of([&] { load_model(path, {.input = {{"size", 16}}}); }),
              HasSubstr("compiled model keeps its shapes"));
}

TEST_P(Exporting, ADamagedFileIsRefused) {
  export_model(load("means"), path);
  const std::string whole = read_bytes(path);
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 20; ++round) {
    std::string damaged = whole;
    damaged[40 + random() % (whole.size() - 40)] ^= 4;
    EXPECT_THAT(error_of([&] { from_memory(damaged); }), HasSubstr("damaged"));
    EXPECT_THAT(error_of([&] { from_memory(whole.substr(0, 40 + random() % (whole.size() - 40))); }),
                HasSubstr("damaged"));
  }
}

TEST_P(Exporting, NeverWritesOverTheSourceOrLeavesHalfAFile) {
  const Model model = load_model(folder.write("means.onnx", bytes_of("means")), {.engine = GetParam()});
  EXPECT_THAT(error_of([&] { export_model(model, model->path); }), HasSubstr("its own file"));
  EXPECT_THAT(error_of([&] { export_model(model, folder / "no/such"); }), HasSubstr("no/such"));
  EXPECT_EQ(read_bytes(model->path), bytes_of("means"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / ""), {}), 1);

  const std::string weights = folder.write("external.onnx.data", bytes_of("external.onnx.data"));
  const Model apart = load_model(folder.write("external.onnx", bytes_of("external")), {.engine = GetParam()});
  EXPECT_THAT(error_of([&] { export_model(apart, weights); }), HasSubstr("its own file"));
}

INSTANTIATE_TEST_SUITE_P(Engines, Exporting, testing::ValuesIn(engines_built()), engine_name);

TEST(PipelineFiles, ListTheWeightsThatAnOnnxModelKeepsApart) {
  const ScratchFolder folder;
  const std::string path =
      folder.write("p.yaml", "skerry: 1\ninputs: [x]\nmodels: {m: {path: '" + model_path("external") +
                                 "'}}\nsteps: {y: {op: infer, in: x, model: m}}\noutputs: [y]");
  EXPECT_EQ(load_pipeline_file(path).files,
            (std::vector{path, model_path("external"), model_path("external.onnx.data")}));
}

TEST(Labels, AreTheSameHoweverTheFileWasSaved) {
  using namespace std::string_literals;
  const ScratchFolder folder;
  for (const std::string& text : {"a b\n\né\n"s, "a b\n\né"s, "a b\r\n\r\né\r\n\r\n"s, "\xef\xbb\xbf\x61 b \r\ré\t\r"s,
                                  "\xff\xfe\x61\0 \0b\0\r\0\n\0\r\0\n\0\xe9\0"s})
    EXPECT_THAT(read_labels(folder.write("labels", text)), testing::ElementsAre("a b", "", "é"));
  EXPECT_THAT(read_labels(folder.write("letters", "a\n \n")), testing::ElementsAre("a", " "));
}

TEST(Labels, ABadFileIsNamedWithTheCause) {
  const ScratchFolder folder;
  EXPECT_THAT(error_of([&] { read_labels(folder / "gone.txt"); }), AllOf(HasSubstr("gone.txt"), HasSubstr("no such")));
  EXPECT_THAT(error_of([&] { read_labels(folder.write("latin", "tea\ncaf\xe9\n")); }),
              HasSubstr("line 2 is not UTF-8"));
  EXPECT_THAT(error_of([&] { read_labels(folder.write("blank", "\r\n")); }), HasSubstr("empty"));
}

}  // namespace
}  // namespace skerry::test
