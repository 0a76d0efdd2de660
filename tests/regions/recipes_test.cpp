// The recipes of keypoints and faces, on models whose outputs are made up.
#include <atomic>
#include <cmath>
#include <map>

#include "helpers.hpp"
#include "io/pipeline_file/read.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Optional;

struct MadeUp {
  Type input;
  Record outputs;
  std::atomic<int> runs = 0;
  /// The three channels at the middle of the last input.
  std::vector<double> seen;
};

/// By the model's name, which is its path too.
std::map<std::string, MadeUp> models;

Model load(const std::string& path, ModelOptions options) {
  MadeUp& model = models.at(path);
  StubModel stub{.inputs = {{"image", model.input}}};
  std::vector<Tensor> tensors;
  for (const auto& [name, data] : model.outputs) {
    stub.outputs.push_back({name, data.type()});
    tensors.push_back(data.tensor());
  }
  stub.compute = [&model, tensors](std::span<const Tensor> inputs) {
    ++model.runs;
    const Shape& shape = inputs[0].shape();
    const bool packed = shape[3] == 3;
    const std::int64_t width = shape[packed ? 2 : 3];
    const std::int64_t area = shape.elements() / 3;
    const std::int64_t middle = (area + width) / 2;
    const std::vector<double> numbers = inputs[0].numbers();
    model.seen.clear();
    for (int channel = 0; channel < 3; ++channel)
      model.seen.push_back(numbers[packed ? (3 * middle) + channel : (channel * area) + middle]);
    return tensors;
  };
  return stub_model(std::move(stub), std::move(options));
}

/// A tensor of one number, but for runs of others that start at these elements.
Tensor filled(const Shape& shape, double rest, const std::map<std::size_t, std::vector<double>>& runs = {}) {
  std::vector<double> numbers(shape.elements(), rest);
  for (const auto& [first, run] : runs) std::ranges::copy(run, numbers.begin() + first);
  return floats(shape, numbers);
}

class Recipe : public testing::Test {
 protected:
  void SetUp() override { models.clear(); }

  static void make_up(const std::string& name, const Shape& input, Record outputs, DType dtype = DType::f32) {
    models[name].input = Type::tensor(dtype, input);
    models[name].outputs = std::move(outputs);
  }

  /// One detection with a score of 0.88, at an anchor.
  static void make_up_detector(const std::string& name, int side, int anchors, std::size_t anchor,
                               const std::vector<double>& row) {
    make_up(name, {1, side, side, 3},
            {{"boxes", filled({1, anchors, std::ssize(row)}, 0, {{anchor * row.size(), row}})},
             {"logits", filled({1, anchors, 1}, -20, {{anchor, {2}}})}});
  }

  /// The regions of a step on each of some square frames, whose red, green and blue are 255, 102 and 51.
  static std::vector<std::vector<Region>> run(const std::string& recipe, const std::string& step, int side,
                                              int frames = 1) {
    std::string text = "skerry: 1\nimport: [" + recipe + "]\ninputs: [frame]\noutputs: [found]\nmodels:\n";
    for (const auto& [name, model] : models)
      text.append("  ").append(name).append(": {path: ").append(name).append("}\n");
    const ScratchFolder folder;
    const auto by_name = [](const std::string& path, ModelOptions options) {
      return load(std::filesystem::path(path).filename(), std::move(options));
    };
    const Graph graph =
        pipeline_file::read(folder.write("test.yaml", text + "steps:\n  found: " + step), {}, {by_name}).graph;
    Image frame({}, {side, side});
    for (int y = 0; y < side; ++y)
      for (int x = 0; x < side; ++x) std::ranges::copy(std::array{51, 102, 255}, frame.row(y) + (3 * x));
    std::vector<std::vector<Region>> found;
    const Pipeline pipeline = compile(graph, {.backends = {"opencv"}, .threads = 1});
    for (const Result& result : pipeline.stream(source_of(std::vector<Data>(frames, frame))))
      found.push_back(result.outputs()[0].regions());
    return found;
  }

  static Region only(const std::vector<Region>& regions) {
    EXPECT_EQ(regions.size(), 1);
    return regions.at(0);
  }

  static std::vector<double> point(const Region& region, std::size_t index) {
    return {region.points.at(index).x, region.points.at(index).y};
  }

  const std::vector<double> zero_to_one{1, 0.4, 0.2};
  const std::vector<double> minus_one_to_one{1, -0.2, -0.6};
};

class Hands : public Recipe {
 protected:
  /// A palm of 20 pixels at 100, 100 that points up. In its square, the wrist is at the bottom, two joints are to the
  /// sides, and the others are in the middle.
  static void make_up_models(double presence, double left) {
    make_up_detector("palm_detector", 192, 2016, 600, {0, 0, 20, 20, 0, 10, 0, 0, 0, -10, 0, 0, 0, 0, 0, 0, 0, 0});
    make_up("hand_landmarker", {1, 224, 224, 3},
            {{"Identity", filled({1, 63}, 112, {{0, {112, 224, 0, 56, 168, 0}}, {51, {168, 168, 0}}})},
             {"Identity_1", filled({1, 1}, presence)},
             {"Identity_2", filled({1, 1}, left)}});
  }
};

TEST_F(Hands, HavePointsAndASide) {
  make_up_models(0.75, 0.9);
  const Region hand = only(run("hands", "{op: hands, in: frame}", 192)[0]);
  EXPECT_THAT(numbers_of(hand.box()), near({74, 64, 126, 116}));
  EXPECT_THAT(point(hand, 1), near({87, 103}));
  EXPECT_THAT(hand.point_depths.at(20), FloatNear(65, 1e-3));
  EXPECT_EQ(hand.score, 0.75);
  EXPECT_EQ(hand.label, "Left");
  EXPECT_THAT(models["palm_detector"].seen, near(zero_to_one));
  EXPECT_THAT(models["hand_landmarker"].seen, near(zero_to_one));

  make_up_models(0.75, 0.1);
  EXPECT_EQ(only(run("hands", "{op: hands, in: frame}", 192)[0]).label, "Right");
  make_up_models(0.25, 0.1);
  EXPECT_TRUE(run("hands", "{op: hands, in: frame}", 192)[0].empty());
}

TEST_F(Hands, OfTwoThatOverlapTheWeakerIsKept) {
  make_up_models(0.75, 0.9);
  const std::vector<double> stronger{0, 0, 20, 20, 0, 10, 0, 0, 0, -10};
  const std::vector<double> weaker{12, 0, 20, 20, 0, 10, 0, 0, 0, -10};
  models["palm_detector"].outputs = {{"boxes", filled({1, 2016, 18}, 0, {{600 * 18, stronger}, {601 * 18, weaker}})},
                                     {"logits", filled({1, 2016, 1}, -20, {{600, {2, 1}}})}};
  EXPECT_THAT(numbers_of(only(run("hands", "{op: hands, in: frame}", 192)[0]).box()), near({86, 64, 138, 116}));
  const std::vector<Region> both = run("hands", "{op: hands, in: frame, overlap: 0.7}", 192)[0];
  ASSERT_EQ(both.size(), 2);
  EXPECT_THAT(numbers_of(both[0].box()), near({74, 64, 126, 116}));
}

TEST_F(Hands, AtTheEdgeKeepTheirWholeSquare) {
  make_up_models(0.75, 0.9);
  make_up_detector("palm_detector", 192, 2016, 600, {-100, 0, 20, 20, 0, 10, 0, 0, 0, -10, 0, 0, 0, 0, 0, 0, 0, 0});
  EXPECT_THAT(numbers_of(only(run("hands", "{op: hands, in: frame}", 192)[0]).box()), near({-26, 64, 26, 116}));
}

TEST_F(Hands, AreFollowedAndSearchedForOnlyWhileTooFew) {
  make_up_models(0.75, 0.9);
  for (const int limit : {1, 2}) {
    models["palm_detector"].runs = 0;
    const auto found = run("hands", "{op: track_hands, in: frame, limit: " + std::to_string(limit) + "}", 192, 2);
    EXPECT_THAT(numbers_of(only(found[1]).box()), near({74, 74.4, 126, 126.4}));
    EXPECT_EQ(models["palm_detector"].runs, limit);
  }
}

class Pose : public Recipe {
 protected:
  /// The hips are at 100, 100 and the square's side is 128. Every point is in its middle, but for the last that is
  /// followed. Point 1 has two sure cells in its heat map, and point 2 one that is too far away.
  void SetUp() override {
    Recipe::SetUp();
    make_up_detector("pose_detector", 224, 2254, 696, {0, 0, 20, 20, 0, 0, 0, -51.2, 0, 0, 0, 0});
    const auto cell = [](std::size_t x, std::size_t y, std::size_t map) { return (((y * 64) + x) * 39) + map; };
    make_up("pose_landmarker", {1, 256, 256, 3},
            {{"Identity", filled({1, 195}, 128, {{3, {0}}, {170, {128, 64}}})},
             {"Identity_1", filled({1, 1}, 0.75)},
             {"Identity_3",
              filled({1, 64, 64, 39}, -50, {{cell(33, 29, 1), {9}}, {cell(35, 29, 1), {9}}, {cell(36, 32, 2), {9}}})}});
  }
};

TEST_F(Pose, IsRefinedByItsHeatMaps) {
  const Region body = only(run("pose", "{op: pose, in: frame}", 224)[0]);
  EXPECT_THAT(numbers_of(body.box()), near({36, 36, 164, 164}));
  EXPECT_EQ(body.points.size(), 33);
  EXPECT_THAT(point(body, 1), near({104, 94}));
  EXPECT_THAT(point(body, 2), near({100, 100}));
  EXPECT_EQ(body.point_scores.at(0), 0.5);
  EXPECT_THAT(body.point_depths.at(0), FloatNear(64, 1e-3));
  EXPECT_THAT(models["pose_detector"].seen, near(minus_one_to_one));
  EXPECT_THAT(models["pose_landmarker"].seen, near(zero_to_one));
}

TEST_F(Pose, IsFollowed) {
  const auto found = run("pose", "{op: track_pose, in: frame}", 224, 3);
  EXPECT_THAT(numbers_of(only(found[1]).box()), near({60, 60, 140, 140}));
  // The circle's radius falls from 32 to 20, and the filter goes 77% of that way.
  EXPECT_THAT(numbers_of(only(found[2]).box()), near({71.48, 71.48, 128.52, 128.52}, 0.01));
  EXPECT_EQ(models["pose_detector"].runs, 1);
}

class FaceMesh : public Recipe {
 protected:
  /// A face of 64 pixels at 68, 68, so that its square runs from 20 to 116 at half the mesh's scale.
  void SetUp() override {
    Recipe::SetUp();
    make_up_detector("blazeface", 128, 896, 272, {0, 0, 64, 64, -9, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  }

  const Tensor mesh = filled({1, 1, 1, 1404}, 96, {{0, {96, 136}}, {3 * 33, {56, 96, 128}}, {3 * 263, {136}}});
};

TEST_F(FaceMesh, IsFoundAndThenFollowed) {
  make_up("face_landmarker", {1, 192, 192, 3}, {{"conv2d_21", mesh}, {"conv2d_31", filled({1, 1, 1, 1}, std::log(3))}});
  const Region face = only(run("face_mesh", "{op: face_mesh, in: frame}", 128)[0]);
  EXPECT_THAT(point(face, 33), near({48, 68}));
  EXPECT_THAT(face.score, Optional(FloatNear(0.75, 1e-4)));
  EXPECT_THAT(models["blazeface"].seen, near(minus_one_to_one));
  EXPECT_THAT(models["face_landmarker"].seen, near(zero_to_one));

  const auto followed = run("face_mesh", "{op: track_face_mesh, in: frame}", 128, 2);
  EXPECT_THAT(numbers_of(only(followed[1]).box()), near({38, 48, 98, 108}));
  EXPECT_EQ(models["blazeface"].runs, 2);
}

TEST_F(FaceMesh, TakesLipsEyesAndIrisesFromTheAttentionModel) {
  make_up("attention_mesh", {1, 192, 192, 3},
          {{"output_mesh_identity", mesh},
           {"output_lips", filled({1, 1, 1, 160}, 10, {{2, {12, 14}}})},
           {"output_left_eye", filled({1, 1, 1, 142}, 20)},
           {"output_right_eye", filled({1, 1, 1, 142}, 30)},
           {"output_left_iris", filled({1, 1, 1, 10}, 40)},
           {"output_right_iris", filled({1, 1, 1, 10}, 50)},
           {"conv_faceflag", filled({1, 1, 1, 1}, 5)}});
  const Region face = only(run("face_mesh", "{op: refined_face_mesh, in: frame}", 128)[0]);
  const std::map<std::size_t, std::vector<double>> wanted{{1, {68, 68}},   {61, {25, 25}},  {146, {26, 27}},
                                                          {193, {30, 30}}, {263, {35, 35}}, {472, {40, 40}},
                                                          {477, {45, 45}}};
  for (const auto& [index, place] : wanted) EXPECT_THAT(point(face, index), near(place)) << index;
  EXPECT_THAT(face.point_depths.at(472), FloatNear(49, 1e-3));
  EXPECT_THAT(face.point_depths.at(473), FloatNear(48, 1e-3));
}

TEST_F(Recipe, MoveNetEnclosesItsSurePoints) {
  const Tensor rows = filled({1, 1, 17, 3}, 0, {{0, {0.1, 0.2, 0.85, 0.7, 0.5, 0.85}}});
  make_up("movenet_model", {1, 192, 192, 3}, {{"rows", rows}}, DType::u8);
  const Region person = only(run("movenet", "{op: movenet, in: frame}", 100)[0]);
  EXPECT_THAT(numbers_of(person.box()), near({20, 10, 50, 70}));
  EXPECT_THAT(person.score, Optional(FloatNear(0.1, 1e-4)));
  EXPECT_THAT(models["movenet_model"].seen, near({255, 102, 51}));
}

TEST_F(Recipe, RtmPoseTakesTheBestHalfPixelOfEachAxis) {
  make_up("rtmpose_model", {1, 3, 256, 192},
          {{"simcc_x", filled({1, 2, 384}, 0, {{96, {0.5}}, {384, {1}}})},
           {"simcc_y", filled({1, 2, 512}, 0, {{384, {1}}, {512, {1}}})}});
  const Region person = only(run("rtmpose", "{expr: 'rtmpose(frame, [[40, 10, 60, 74]])'}", 100)[0]);
  EXPECT_THAT(numbers_of(person.points), near({35, 62, 20, 2}));
  EXPECT_THAT(person.point_scores, ElementsAre(0.75, 1));
  EXPECT_THAT(models["rtmpose_model"].seen, near({2.2489, -0.25, -0.9156}));
}

TEST_F(Recipe, ScrfdReadsItsOutputsByTheirOrder) {
  // The second anchor of column 3 and row 2, at stride 16.
  const std::size_t anchor = (2 * ((2 * 40) + 3)) + 1;
  Record outputs;
  for (const std::vector<double>& row :
       std::vector<std::vector<double>>{{0.75}, {1, 0.5, 2, 3}, {0, 0, 1, -1, 0, 0, 0, 0, 0, 0}})
    for (const int anchors : {12800, 3200, 800}) {
      const Shape shape{anchors, std::ssize(row)};
      outputs.emplace_back(std::to_string(500 - outputs.size()),
                           anchors == 3200 ? filled(shape, 0, {{anchor * row.size(), row}}) : filled(shape, 0));
    }
  make_up("scrfd_model", {1, 3, 640, 640}, outputs);
  const Region face = only(run("scrfd", "{op: scrfd, in: frame}", 320)[0]);
  EXPECT_THAT(numbers_of(face.box()), near({16, 12, 40, 40}));
  EXPECT_THAT(point(face, 1), near({32, 8}));
  EXPECT_EQ(face.score, 0.75);
  EXPECT_THAT(models["scrfd_model"].seen, near({0.9961, -0.1992, -0.5977}));
}

TEST_F(Recipe, AFaceGetsTheNameOfTheMostSimilarRow) {
  Record outputs;
  for (const int stride : {8, 16, 32}) {
    const std::string end = "_" + std::to_string(stride);
    const int cells = 640 * 640 / stride / stride;
    outputs.emplace_back("cls" + end, filled({1, cells, 1}, 1));
    outputs.emplace_back("obj" + end, filled({1, cells, 1}, 0, {{0, {stride == 32 ? 1.0 : 0.0}}}));
    outputs.emplace_back("bbox" + end, filled({1, cells, 4}, 1));
    outputs.emplace_back("kps" + end, filled({1, cells, 10}, 0, {{0, {0, 0, 2, 0, 1, 1, 0, 2, 2, 2}}}));
  }
  make_up("yunet", {1, 3, 640, 640}, outputs);
  make_up("face_embedder", {1, 3, 128, 128}, {{"vector", floats({1, 2, 1, 1}, {3, 4})}});
  const auto face = [](const std::string& gallery) {
    const std::string step = "{op: recognize_faces, in: [frame, " + gallery + "], names: [Ada, Grace]}";
    return only(run("face_recognition", step, 640)[0]);
  };
  const Region known = face("[[1, 0], [0, 1]]");
  EXPECT_EQ(known.label, "Grace");
  EXPECT_EQ(known.score, 0.8F);
  EXPECT_THAT(models["face_embedder"].seen, near({51, 102, 255}));
  const Region stranger = face("[[-1, 0], [4, -3]]");
  EXPECT_EQ(stranger.label, "");
  EXPECT_FALSE(stranger.score);
}

}
}
