// The recipes that end in pictures or text, on made-up models.
#include <algorithm>

#include "helpers.hpp"
#include "io/pipeline_file/read.hpp"
#include "models/labels.hpp"

namespace skerry::test {
namespace {

using enum DType;
using Inputs = std::span<const Tensor>;

/// Channel 0 of a tensor of 1xCxHxW.
float level_at(const Tensor& planes, std::int64_t x, std::int64_t y) {
  return planes.values<float>()[(y * planes.shape()[3]) + x];
}

/// Marks whatever is not white.
Tensor detect_text(const Tensor& page) {
  const Tensor chances(f32, {1, 1, page.shape()[2], page.shape()[3]});
  std::ranges::transform(page.values<float>().first(chances.elements()), chances.values<float>().begin(),
                         [](float level) { return level < 0.9F ? 0.9F : 0; });
  return chances;
}

/// Reads black as "a" and dark gray as "b", along the line's middle.
Tensor recognise_text(const Tensor& line) {
  const Tensor scores = Tensor::of(f32, {1, line.shape()[3] / 8, 3}, {0});
  for (std::int64_t step = 0; step < scores.shape()[1]; ++step) {
    const float level = level_at(line, 8 * step, 24);
    scores.values<float>()[(3 * step) + (level < -0.95F ? 1 : std::abs(level + 0.5F) < 0.01F ? 2 : 0)] = 0.75F;
  }
  return scores;
}

/// A line is upside down if it has gray near its start.
Tensor classify_direction(const Tensor& line) {
  const double flipped = std::abs(level_at(line, 40, 24) + 0.5F) < 0.01F;
  return Tensor::of(f32, {1, 2}, {1 - flipped, flipped});
}

/// Doubles the size by repeating pixels, and brightens the first channel by a fifth of the range.
Tensor upscale(const Tensor& small) {
  const Shape& shape = small.shape();
  const Tensor large(f32, {1, shape[1], 2 * shape[2], 2 * shape[3]});
  for (std::int64_t y = 0; y < 2 * shape[1] * shape[2]; ++y)
    for (std::int64_t x = 0; x < 2 * shape[3]; ++x)
      large.values<float>()[(y * 2 * shape[3]) + x] = level_at(small, x / 2, y / 2) + (y < 2 * shape[2] ? 0.2F : 0);
  return large;
}

Model made_up(const std::string& /*path*/, ModelOptions options) {
  const auto model = [&](const Shape& in, const Shape& out, Tensor (*compute)(const Tensor&)) {
    return stub_model({.inputs = {{"x", Type::tensor(f32, in)}},
                       .outputs = {{"y", Type::tensor(f32, out)}},
                       .compute = [compute](Inputs inputs) { return std::vector{compute(inputs[0])}; }},
                      options);
  };
  const Shape open{1, 3, any_size, any_size};
  const Shape open_gray{1, 1, any_size, any_size};
  if (options.name == "text_detector") return model(open, open_gray, detect_text);
  if (options.name == "text_recognizer") return model(open, {1, any_size, 3}, recognise_text);
  if (options.name == "text_direction") return model(open, {1, 2}, classify_direction);
  if (options.name == "rgb_upscaler") return model(open, open, upscale);
  if (options.name == "luma_upscaler") return model(open_gray, open_gray, upscale);
  // Each colour channel is a class's score.
  if (options.name == "segmenter") return model({1, 3, 4, 4}, {1, 3, 4, 4}, [](const Tensor& in) { return in; });
  return model({1, 2, 2, 3}, {1, 2, 2, 1},
               [](const Tensor& in) { return Tensor::of(f32, {1, 2, 2, 1}, {in.numbers()[0]}); });
}

Data run_recipe(const std::string& recipe, const std::string& models, const std::string& expression,
                const Image& frame) {
  const ScratchFolder folder;
  const std::string path =
      folder.write("p.yaml", "skerry: 1\nimport: [" + recipe + "]\ninputs: [frame]\nmodels: {" + models +
                                 "}\nsteps: {out: {expr: \"" + expression + "\"}}\noutputs: [out]\n");
  const Graph graph = pipeline_file::read(path, {}, {made_up, read_labels}).graph;
  return compile(graph, {.backends = {"opencv"}})({frame}).outputs()[0];
}

/// Bars that are black at one end and gray at the other, with white between: two lines, and a column.
Image page_of_bars() {
  const Image page = picture({400, 368}, {255});
  const auto fill = [&](int left, int top, int right, int bottom, std::uint8_t level) {
    for (int y = top; y < bottom; ++y) std::fill(page.row(y) + left, page.row(y) + right, level);
  };
  const auto bar = [&](int left, int top, std::uint8_t first, std::uint8_t second) {
    fill(left, top, left + 100, top + 10, 200);
    fill(left, top, left + 45, top + 10, first);
    fill(left + 55, top, left + 100, top + 10, second);
  };
  bar(250, 50, 64, 0);
  bar(50, 52, 0, 64);
  fill(100, 200, 110, 300, 200);
  fill(100, 200, 110, 245, 0);
  fill(100, 255, 110, 300, 64);
  return page;
}

std::vector<std::string> labels_of(const Data& regions) {
  std::vector<std::string> labels;
  for (const Region& region : regions.regions()) labels.push_back(region.label);
  return labels;
}

TEST(Recipes, PpOcrFindsGrowsOrdersAndReadsLines) {
  const std::string models = "text_detector: {path: d}, text_recognizer: {path: r, labels: [a, b]}";
  const Data lines = run_recipe("pp_ocr", models, "pp_ocr(frame)", page_of_bars());
  ASSERT_THAT(labels_of(lines), ElementsAre("ab", "ba", "ab"));
  // A core of 100x10 grows by 1.6 * 1000 / 220 on each side.
  expect_near(lines.regions()[0].box(), {42.7, 44.7, 157.3, 69.3}, 1.5);
  EXPECT_EQ(lines.regions()[0].score, 0.75F);
  EXPECT_THAT(labels_of(run_recipe("pp_ocr", models + ", text_direction: {path: c}", "pp_ocr_any_way_up(frame)",
                                   page_of_bars())),
              ElementsAre("ab", "ab", "ab"));
  EXPECT_EQ(run_recipe("pp_ocr", models, "pp_ocr(frame)", picture({40, 30}, {255})), Data(List{}));
}

TEST(Recipes, ARecognisersDictionaryMayBeInItsMetadata) {
  const auto model = std::make_shared<ModelData>();
  model->info.metadata["character"] = "0\n \r\n天";
  EXPECT_THAT(with_own_labels(model)->options.labels, ElementsAre("0", " ", "天"));
  model->options.labels = {"a"};
  EXPECT_THAT(with_own_labels(model)->options.labels, ElementsAre("a"));
}

TEST(Recipes, SegmentationGivesClassesAndTintsThem) {
  const Image blue_and_green = picture({2, 1}, {200, 0, 0, 0, 200, 0}, u8, Color::bgr);
  const auto run = [&](const char* expression) {
    return numbers_in(run_recipe("segmentation", "segmenter: {path: s}", expression, blue_and_green));
  };
  EXPECT_THAT(run("segmentation(frame)"), ElementsAre(2, 1));
  EXPECT_THAT(run("draw_segmentation(frame, segmentation(frame), opacity=0.25)"), ElementsAre(150, 32, 0, 0, 150, 32));
}

TEST(Recipes, SelfieSegmentationGivesAMaskOfTheFramesSize) {
  const Data mask = run_recipe("selfie_segmentation", "selfie_segmenter: {path: s}", "selfie_segmentation(frame)",
                               picture({1, 1}, {0, 0, 51}, u8, Color::bgr));
  EXPECT_THAT(numbers_in(mask), ElementsAre(testing::DoubleNear(0.2, 1e-6)));
}

TEST(Recipes, SuperResolutionKeepsTheColours) {
  const Image pixel = picture({1, 1}, {10, 100, 150}, u8, Color::bgr);
  const auto four = [](double blue, double green, double red) {
    return picture({2, 2}, {blue, green, red, blue, green, red, blue, green, red, blue, green, red}, u8, Color::bgr);
  };
  EXPECT_EQ(
      run_recipe("super_resolution", "rgb_upscaler: {path: s}", "super_resolution_rgb(frame, scale=2)", pixel).image(),
      four(10, 100, 201));
  EXPECT_EQ(
      run_recipe("super_resolution", "luma_upscaler: {path: s}", "super_resolution(frame, scale=2)", pixel).image(),
      four(61, 151, 201));
}

TEST(Recipes, SuperResolutionTilesAFrameForAModelOfAFixedSize) {
  const auto ramp = [](int scale, int start) {
    const Image image = picture({21 * scale, 10 * scale}, {0});
    for (int y = 0; y < image.height(); ++y)
      for (int x = 0; x < image.width(); ++x) image.row(y)[x] = start + (7 * (x / scale)) + (5 * (y / scale));
    return image;
  };
  const Data sharp = run_recipe("super_resolution", "luma_upscaler: {path: s, input: {size: [8, 8]}}",
                                "super_resolution(frame, scale=2, tile=[8, 8])[:, :, 1]", ramp(1, 0));
  EXPECT_EQ(numbers_in(sharp), numbers_in(ramp(2, 51)));
}

}
}
