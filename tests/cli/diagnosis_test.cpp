// Finding out why a model's answers are wrong.
#include "job_test.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Diagnosis : public JobTest {
 protected:
  void SetUp() override {
    JobTest::SetUp();
    std::filesystem::copy(MADE_UP_MODELS, folder / "");
    paint("red.png", {320, 160}, {{{10, 20, 50, 60}, {255, 0, 0}}});
  }
};

TEST_F(Diagnosis, InspectDescribesAModelInAPipelineFileThatRuns) {
  const Outcome run = shell(
      "cp people.onnx 'a: #b.onnx'; skerry inspect 'a: #b.onnx' >own.yaml && skerry run own.yaml red.png --results -");
  ASSERT_THAT(run, Ends(0, "1 frame"));
  EXPECT_THAT(contents("own.yaml"),
              AllOf(HasSubstr("images: f32 ?x3x?x?"), HasSubstr("output0: f32 ?x7x3"), HasSubstr("task: detect"),
                    HasSubstr("openvino: accepts it"), HasSubstr("onnxruntime: ")));
  const Json found = run.lines().at(0)["outputs"]["answer"].at(0);
  EXPECT_EQ(found["label"], "person");
  EXPECT_THAT(found["box"], is_about({10, 20, 50, 60}, 0.01));
}

TEST_F(Diagnosis, InspectGuessesForAModelThatSaysNothing) {
  const Outcome face = shell(R"(skerry inspect "$root"/.deps/demo/face_detection_short_range.tflite)");
  EXPECT_THAT(face.out,
              AllOf(HasSubstr("decoder: blazeface"), HasSubstr("onnxruntime: refuses it"), HasSubstr("color: rgb")));
  EXPECT_THAT(shell("skerry inspect quarters_112.onnx >q.yaml && skerry run q.yaml red.png --results -").out,
              HasSubstr("\"answer\": [["));
  picture("odd.png", 5);
  EXPECT_THAT(shell("skerry inspect sized_by_32.onnx >q.yaml && skerry run q.yaml odd.png --results -").out,
              HasSubstr("\"answer\": [["));
  EXPECT_THAT(shell("skerry inspect clip.mp4").err, HasSubstr("cannot load model 'clip.mp4'"));
}

TEST_F(Diagnosis, InspectDropsTheDecodersThatGiveImpossibleValues) {
  picture("gray.png", 64);
  paint("square.png", {64, 64}, {});
  for (const std::string decoder :
       {"yolov7", "ssd", "boxes", "rtdetr", "detr", "detr_sigmoid", "yolox", "transposed_yolov8"}) {
    const Outcome run =
        shell("skerry inspect like_" + decoder + ".onnx >own.yaml && skerry run own.yaml square.png --results -");
    EXPECT_THAT(contents("own.yaml"), AllOf(HasSubstr("decoder: " + decoder + "}"), Not(HasSubstr("fits too"))));
    const Json found = run.lines().at(0)["outputs"]["answer"];
    ASSERT_EQ(found.size(), 1) << decoder;
    EXPECT_THAT(found[0]["box"], is_about({16, 20, 48, 44}, 0.01));
    EXPECT_NEAR(found[0]["score"].get<double>(), 0.9, 1e-3);
  }
  EXPECT_THAT(shell("skerry inspect like_yolov7.onnx gray.png").out,
              AllOf(HasSubstr("tried on gray.png"), HasSubstr("not the decoder ssd: a score is 20")));
  EXPECT_THAT(shell("skerry inspect like_yolov6.onnx").out, HasSubstr("decoder: yolov5}"));
  EXPECT_THAT(shell("skerry inspect like_yolov7.onnx missing.png"), Ends(1, "missing.png"));
}

TEST_F(Diagnosis, InspectProposesNoDecoderForWhatIsNoDetector) {
  for (const auto& [model, proposal] : std::map<std::string, std::string>{{"class_scores", "op: segmentation"},
                                                                          {"class_numbers", "op: segmentation"},
                                                                          {"heat_maps", "nothing that Skerry knows"},
                                                                          {"mask", "op: to_mask"},
                                                                          {"movenet", "import: [movenet]"},
                                                                          {"picture", "op: to_image"},
                                                                          {"scrfd", "import: [scrfd]"},
                                                                          {"points", "nothing that Skerry knows"},
                                                                          {"logits", "softmax: true"},
                                                                          {"text", "size: [320, 48]"}}) {
    EXPECT_THAT(shell("skerry inspect like_" + model +
                      ".onnx >own.yaml && skerry run own.yaml red.png --results - --backends opencv"),
                Ends(0, "1 frame"));
    EXPECT_THAT(contents("own.yaml"), AllOf(HasSubstr(proposal), Not(HasSubstr("decoder:"))));
  }
}

TEST_F(Diagnosis, InspectTellsAPalmDetectorFromAFaceDetector) {
  EXPECT_THAT(shell("skerry inspect like_palm.onnx >own.yaml"), Ends(0, ""));
  EXPECT_THAT(contents("own.yaml"), HasSubstr("import: [hands]"));
}

// The model's logit is (170 / 255 - 0.5) / 0.25 times 32 / 64.
TEST_F(Diagnosis, ADetrFromTheHubIsDescribedByTheFilesAboveIt) {
  std::filesystem::copy(MADE_UP_MODELS "/hub_detr", folder / "hub", std::filesystem::copy_options::recursive);
  paint("yellow.png", {128, 64}, {{{0, 0, 128, 64}, {255, 255, 0}}});
  const auto expect_kite = [&](const std::string& command) {
    const Json found = shell(command + " yellow.png --results -").lines().at(0)["outputs"]["answer"].at(0);
    EXPECT_THAT(found["box"], is_about({32, 20, 96, 44}, 0.01));
    EXPECT_NEAR(found["score"].get<double>(), 0.5826, 1e-3);
    EXPECT_EQ(found["label"], "child's kite");
  };
  expect_kite("skerry inspect hub/onnx/model.onnx >own.yaml && skerry run own.yaml");
  expect_kite("skerry build own.yaml yellow.png -o own.skerry && mv hub/config.json . && skerry run own.skerry");
  const std::string run = "skerry run own.yaml yellow.png --results -";
  EXPECT_THAT(shell(run), Ends(2, "which DETR it is"));
  EXPECT_THAT(shell(R"(sed 's/"cat"/"cat", "2": "hen"/' config.json >hub/config.json; )" + run), Ends(2, "which DETR"));
  EXPECT_THAT(shell("sed s/rt_detr/detr/ config.json >hub/config.json; " + run), Ends(2, "which DETR"));
}

TEST_F(Diagnosis, ARunWithImpossibleScoresNamesTheCure) {
  EXPECT_THAT(shell("skerry inspect like_yolov7.onnx >own.yaml; skerry run own.yaml red.png --results - "
                    "--set steps.answer.decoder=ssd"),
              Ends(0, "try `decoder: yolov7`"));
}

TEST_F(Diagnosis, TheDumpAndExplainShowThePreprocessing) {
  shell("skerry inspect people.onnx >own.yaml");
  const auto dumped = [&](const std::string& keys) {
    shell("rm -rf d; skerry run own.yaml red.png --dump d --set 'models.net.input={" + keys + "}'");
    return read("d/net.frame0.input0.images.png");
  };
  const Data rgb = dumped("color: rgb");
  EXPECT_EQ(rgb, dumped("preset: ultralytics"));
  EXPECT_NE(rgb, dumped("color: bgr"));
  EXPECT_NE(rgb, dumped("scale: 1"));
  EXPECT_THAT(
      shell("skerry explain own.yaml red.png --set 'models.net.input={color: bgr, mean: 0.5, std: [1, 2, 4]}'").out,
      HasSubstr("channel 2 = (red * scale 0.003922 - mean 0.5) / std 4, from -0.125 to 0.125"));
}

TEST_F(Diagnosis, ARunThatFindsNothingNamesTheBestScore) {
  const std::string run = "skerry inspect people.onnx >own.yaml; skerry run own.yaml ";
  EXPECT_THAT(shell(run + "red.png --set steps.answer.score=0.95"),
              Ends(0, "model 'net' found nothing: its best score was 0.9, for 'person', and 'score' is 0.95"));
  EXPECT_THAT(shell(run + "red.png --set steps.answer.classes=dog"), Ends(0, "not among 'classes'"));
  EXPECT_THAT(shell(run + "clip.mp4 --frames 3"), Ends(0, "its best score was 0.05"));
  EXPECT_THAT(shell(run + "clip.mp4 red.png --frames 3").err, Not(HasSubstr("found nothing")));
}

TEST_F(Diagnosis, DumpShowsWhatEachModelWasGivenAndGave) {
  ASSERT_THAT(shell("skerry inspect people.onnx >own.yaml; skerry run own.yaml red.png --dump d"), Ends(0, "wrote d"));
  const Tensor given = read("d/net.frame0.input0.images.npy").tensor();
  ASSERT_EQ(given.shape(), (Shape{1, 3, 320, 320}));
  EXPECT_NEAR(given.values<float>()[0], 114 / 255.0, 1e-6);
  const Image shown = read("d/net.frame0.input0.images.png").image();
  EXPECT_EQ(shown.row(0)[0], 114);
  EXPECT_THAT(std::span(shown.row(80 + 30) + (3 * 30), 3), testing::ElementsAre(0, 0, 255));
  EXPECT_EQ(read("d/net.frame0.output0.output0.npy").tensor().values<float>()[0], 30);
  EXPECT_THAT(contents("d/ranges.txt"), AllOf(HasSubstr("input0.images.npy: f32 1x3x320x320, min 0, max 1, mean 0.2"),
                                              HasSubstr("output0.output0.npy: f32 1x7x3, min -320, max 160")));

  shell("skerry run own.yaml clip.mp4 --dump video --set 'steps.answer.regions=[[0, 0, 50, 50], [9, 9, 40, 90]]'");
  EXPECT_TRUE(exists("video/net.frame9.region1.input0.images.png"));
  EXPECT_FALSE(exists("video/net.frame10.region1.input0.images.png"));
  shell("skerry run own.yaml clip.mp4 --dump part --start 2");
  EXPECT_TRUE(exists("part/net.frame65.input0.images.png"));
  EXPECT_FALSE(exists("part/net.frame80.input0.images.png"));
  EXPECT_THAT(shell("skerry run own.yaml red.png --dump red.png"), Ends(1, "cannot make the folder"));
}

}
}
