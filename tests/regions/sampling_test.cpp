// `warp` and `clip`, with which a model sees the pixels that MediaPipe gives it.
#include "skerry/ops/sampling.hpp"

#include "helpers.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

/// Blue is 10 x + 5 and green 10 y + 5, so a tensor tells where it was read.
Image ramps(Size size) {
  Image image({}, size);
  for (int y = 0; y < size.height; ++y)
    for (int x = 0; x < size.width; ++x)
      std::ranges::copy(std::array{(10 * x) + 5, (10 * y) + 5, 0}, image.row(y) + (3 * x));
  return image;
}

void expect_read(Size frame, TensorOptions options, const std::vector<double>& blue, const std::vector<double>& green,
                 const std::optional<Region>& region = {}) {
  options.color = Color::bgr;
  options.warp = true;
  std::vector<double> wanted = blue;
  wanted.insert(wanted.end(), green.begin(), green.end());
  wanted.resize(3 * blue.size());
  const Value in = input("in");
  const Value part = input("part");
  const Value tensor = region ? to_tensor(in, part, options) : to_tensor(in, options);
  for (const CompileOptions& how : {CompileOptions{.backends = {"opencv"}}, CompileOptions{}}) {
    const Result result = region ? compile({{in, part}, {tensor}}, how)({ramps(frame), *region})
                                 : compile({{in}, {tensor}}, how)({ramps(frame)});
    EXPECT_THAT(result.outputs()[0].tensor().numbers(), near(wanted));
  }
}

TEST(Warp, ReadsWithoutTheHalfPixelOffset) {
  expect_read({9, 6}, {.size = Size{2, 2}}, {5, 50, 5, 50}, {5, 5, 35, 35});
}

TEST(Warp, DoesNotRoundALetterbox) {
  // The picture lies from row 0.625 to 2.375, and a row is 4 of its own.
  expect_read({12, 7}, {.size = Size{3, 3}, .fit = "letterbox"}, {0, 0, 0, 5, 45, 85, 5, 45, 85},
              {0, 0, 0, 20, 20, 20, 60, 60, 60});
  expect_read({12, 7}, {.size = Size{1, 1}, .fit = "letterbox", .anchor = "top_left"}, {5}, {5});
}

TEST(Warp, ReadsARotatedRegionFromItsCorner) {
  const Region turned{.map = {{0, -6, 8, 4, 0, 1, 0, 0, 1}}};
  expect_read({9, 6}, {.size = Size{2, 2}}, {85, 85, 55, 55}, {15, 35, 15, 35}, turned);
}

TEST(Warp, RefusesFiltersThatAreNotAtPoints) {
  const auto sample = [] {
    const Value in = input("in");
    compile({{in}, {to_tensor(in, {.preset = "imagenet", .warp = true})}})({ramps({4, 4})});
  };
  EXPECT_THAT(error_of(sample), testing::HasSubstr("linear or cubic, not linear_antialias"));
}

TEST(Detect, MapsBackFromAWarpAndMayKeepBoxesWhole) {
  const Tensor rows = floats({1, 1, 6}, {-1, 0.75, 2, 2, 0.9, 0});
  const Model model = stub_model({.inputs = {{"image", Type::tensor(DType::f32, {1, 3, 4, 4})}},
                                  .outputs = {{"out", rows.type()}},
                                  .compute = [rows](std::span<const Tensor>) { return std::vector{rows}; }},
                                 {.input = {{"color", "bgr"}, {"fit", "letterbox"}, {"warp", true}}});
  const auto box = [&](std::optional<bool> clip) {
    const Value in = input("in");
    const Value found = detect(model, in, {.decoder = "boxes", .clip = clip});
    const Result result = compile({{in}, {found}}, {.backends = {"opencv"}})({ramps({16, 11})});
    return numbers_of(result.outputs()[0].regions().at(0).box());
  };
  EXPECT_THAT(box({}), near({0, 0.5, 8, 5.5}));
  EXPECT_THAT(box(false), near({-4, 0.5, 8, 5.5}));
}

}
}
