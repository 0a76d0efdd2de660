#include <filesystem>

#include "exports.hpp"
#include "models/literal.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::test {
namespace {

namespace fs = std::filesystem;
using namespace testing;

const std::string odd_name = "it's a 5\" \\ né \U0001f600";

/// The picture is twice the models' size.
std::vector<Region> found_by(const Model& model, Size size = {192, 128}, const DetectOptions& options = {}) {
  return result_of([&](Value frame) { return detect(model, frame, options); }, gray_picture(size, 255)).regions();
}

/// Levels of 1/120 are up to a pixel off in each number.
void expect_box(const Region& found, const Box& box) {
  const Box got = found.box();
  EXPECT_THAT((std::vector{got.x1, got.y1, got.x2, got.y2}),
              Pointwise(FloatNear(1.5F), std::vector{box.x1, box.y1, box.x2, box.y2}));
  EXPECT_NEAR(*found.score, 0.75, 0.01);
  EXPECT_EQ(found.class_id, 1);
}

/// Its parameter ends the name of a file or a folder.
class Export : public TestWithParam<std::string> {
 protected:
  static Model load(const std::string& task) { return load_model(made(task + GetParam())); }
  static std::string label() {
    // IR has underscores for the spaces.
    return GetParam() == "_alone.xml" ? "it's_a_5\"_\\_né_\U0001f600" : odd_name;
  }
};

TEST_P(Export, DetectsFromItsPathAlone) {
  for (const std::string task : {"detect", "pose", "segment", "obb"}) {
    for (const std::string form : {"", "_e2e"}) {
      SCOPED_TRACE(task + form);
      const std::vector<Region> found = found_by(load(task + form));
      ASSERT_EQ(found.size(), 1);
      expect_box(found[0], {48, 40, 144, 88});
      EXPECT_EQ(found[0].label, label());
      std::vector<float> points;
      for (const Point& point : found[0].points) points.insert(points.end(), {point.x, point.y});
      EXPECT_THAT(points,
                  Pointwise(FloatNear(1), task == "pose" ? std::vector<float>{24, 96, 144, 32} : std::vector<float>{}));
      ASSERT_EQ(found[0].mask.has_value(), task == "segment");
      if (!found[0].mask) continue;
      // The left half is set.
      const std::uint8_t* row = found[0].mask->row(0);
      EXPECT_GT(row[2], 0);
      EXPECT_EQ(row[found[0].mask->size().width - 3], 0);
    }
  }
}

TEST_P(Export, OfRtDetrGetsAStretchedPicture) {
  const std::vector<Region> found = found_by(load("rtdetr"), {192, 64});
  ASSERT_EQ(found.size(), 1);
  expect_box(found[0], {48, 20, 144, 44});
}

TEST_P(Export, Classifies) {
  const Model model = load("classify");
  const Data classes = result_of([&](Value frame) { return classify(model, frame); }, gray_picture({99, 99}, 255));
  EXPECT_THAT(classes.classes(), ElementsAre(FieldsAre(1, FloatNear(0.75F, 0.01F), label()),
                                             FieldsAre(0, FloatNear(0.25F, 0.01F), "plain")));
}

TEST_P(Export, KeepsItsMetadataWhenStoredOrCompiled) {
  const ScratchFolder folder;
  const Model model = load("pose_e2e");
  export_model(model, folder / "compiled");
  for (const Model& copy : {stored_and_read(model), load_model(folder / "compiled")})
    EXPECT_EQ(found_by(copy), found_by(model));
}

INSTANTIATE_TEST_SUITE_P(EachFormat, Export,
                         Values("_openvino_model/", "_openvino_model/best.xml", "_alone.xml", "_float32.tflite",
                                "_int8.tflite", "_older.tflite", "_pixels.tflite", "_litert.tflite", "_edited.tflite",
                                "_joined.tflite", "_saved_model/best.tflite"));

TEST(EarlyExport, DetectsFromItsPathAloneOrWithItsKeysSpelledOut) {
  for (const std::string name : {"v5.tflite", "v5_openvino_model", "v8_openvino_model"}) {
    SCOPED_TRACE(name);
    std::vector<Region> found = found_by(load_model(made(name)));
    ASSERT_EQ(found.size(), 1);
    expect_box(found[0], {48, 40, 144, 88});
    EXPECT_EQ(found[0].label, odd_name);

    const Model stretching = load_model(made(name), {.input = {{"color", "rgb"}, {"scale", 1.0 / 255}}});
    found = found_by(stretching, {192, 64}, {.decoder = "yolo" + name.substr(0, 2)});
    ASSERT_EQ(found.size(), 1);
    expect_box(found[0], {48, 20, 144, 44});
  }
}

TEST(ExportWithoutMetadata, MayBeEndToEndInFractions) {
  const Model model = load_model(made("detect_e2e_bare.tflite"), {.input = {{"preset", "ultralytics"}}});
  const std::vector<Region> found = found_by(model, {192, 128}, {.decoder = "boxes"});
  ASSERT_EQ(found.size(), 1);
  expect_box(found[0], {48, 40, 144, 88});
}

TEST(MetadataBesideIr, MayRenameTheClassesOrLackKeys) {
  const ScratchFolder folder;
  for (const char* name : {"pose_alone.xml", "pose_alone.bin"}) fs::copy(made(name), folder / name);
  for (const char* task : {"task: pose\r\n", ""}) {
    folder.write("metadata.yaml", std::string(task) + "names:\r\n  0: cat\r\n  1: big dog\r\n");
    EXPECT_THAT(found_by(load_model(folder / "pose_alone.xml")),
                ElementsAre(AllOf(Field(&Region::label, "big dog"), Field(&Region::points, SizeIs(2)))));
  }
}

TEST(MetadataBesideIr, IsAFileOfThePipeline) {
  const ScratchFolder folder;
  const std::string path =
      folder.write("p.yaml", "{skerry: 1, inputs: [frame], models: {net: {path: '" + made("detect_openvino_model") +
                                 "'}}, steps: {found: {op: detect, model: net, in: frame}}, outputs: [found]}");
  EXPECT_THAT(load_pipeline_file(path).files,
              IsSupersetOf({EndsWith("metadata.yaml"), EndsWith("best.xml"), EndsWith("best.bin")}));
}

TEST(MetadataBesideIr, IsNotTakenForAnotherModel) {
  const ScratchFolder folder;
  for (const char* name : {"plain.xml", "plain.bin", "pose_alone.xml", "pose_alone.bin"})
    fs::copy(made(name), folder / name);
  folder.write("metadata.yaml", "task: obb\nnames: {0: ship, 1: plane}\n");
  EXPECT_THAT(load_model(folder / "plain.xml")->options.labels, IsEmpty());
  EXPECT_EQ(load_model(folder / "pose_alone.xml")->info.metadata.at("task"), "pose");
  EXPECT_EQ(stored_and_read(load_model(folder / "pose_alone.xml"))->info.metadata.at("task"), "pose");
  // The labels alone do not tell a detector from the model for poses that was trained beside it.
  fs::copy(made("detect_openvino_model/metadata.yaml"), folder / "metadata.yaml", fs::copy_options::overwrite_existing);
  EXPECT_EQ(load_model(folder / "pose_alone.xml")->info.metadata.at("task"), "pose");
  EXPECT_THAT(error_of([&] { load_model(folder / ""); }), HasSubstr("folder with 2 .xml files"));

  fs::remove(folder / "pose_alone.xml");
  folder.write("metadata.yaml", "task: obb\nnames: {0: ship, 1: plane}\n");
  EXPECT_THAT(load_model(folder / "plain.xml")->options.labels, ElementsAre("ship", "plane"));
  folder.write("metadata.yaml", "names: [");
  EXPECT_THAT(load_model(folder / "plain.xml")->options.labels, IsEmpty());
}

TEST(MetadataOutsideOnnx, LeavesPreprocessingThatIsSpelledOutAlone) {
  // Letterboxing would darken the mean, and move the box.
  const Model model = load_model(made("detect_openvino_model"), {.input = {{"color", "rgb"}, {"scale", 1.0 / 255}}});
  const std::vector<Region> found = found_by(model, {192, 64}, {.decoder = "yolov8"});
  ASSERT_EQ(found.size(), 1);
  expect_box(found[0], {48, 20, 144, 44});
}

TEST(ClassNames, NeedNoSpaces) {
  EXPECT_EQ(python_literal(parse_literal("{0:'a:b',1:'c'}").value_or(pipeline_file::Item{})), "{0: 'a:b', 1: 'c'}");
}

TEST(ClassNames, InOnnxMayHaveQuotesAndEscapes) {
  EXPECT_THAT(load_model(made("pairs.onnx"))->options.labels, ElementsAre("plain", odd_name));
}

}  // namespace
}  // namespace skerry::test
