// Crops, flips and picks of a channel that move ahead of other ops.
#include <gmock/gmock.h>

#include <regex>

#include "skerry/bundle.hpp"
#include "skerry/expr.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Hoisting : public testing::Test {
 protected:
  /// The ops in the order that they are left in.
  std::vector<std::string> ops_of(const std::vector<Value>& outputs) const {
    std::string code;
    const auto keep = [&](std::string_view, const std::string& graph) { code = graph; };
    compile({{x, y}, outputs}, {.after_pass = keep}).explain(std::vector(2, Type::image(bgr)));
    std::vector<std::string> ops;
    const std::regex line(R"(%\d+ = (\w+))");
    for (auto found = std::sregex_iterator(code.begin(), code.end(), line); found != std::sregex_iterator(); ++found)
      if ((*found)[1] != "input" && (*found)[1] != "constant") ops.push_back((*found)[1]);
    return ops;
  }

  const PixelFormat bgr = PixelFormat::of(Color::bgr);
  Value x = input("x");
  Value y = input("y");
  Value soft = gaussian_blur(x, {5});
};

TEST_F(Hoisting, MovesSelectionsAheadOfWhatOnlyTheyRead) {
  EXPECT_THAT(ops_of({crop(x - soft, 9, 1, {20, 20})}),
              ElementsAre("crop_with_margin", "gaussian_blur", "subtract", "crop"));
  EXPECT_THAT(ops_of({crop(~x, 9, 1, {20, 20})}), ElementsAre("crop", "bitwise_not"));
  EXPECT_THAT(ops_of({extract_channel(resize(soft, 2), 1)}), ElementsAre("extract_channel", "gaussian_blur", "resize"));
  EXPECT_THAT(ops_of({rotate(cast(x, DType::f32), 90)}), ElementsAre("transpose", "flip", "cast"));
}

TEST_F(Hoisting, LeavesWhatWouldChangeOrCostMore) {
  EXPECT_THAT(ops_of({crop(soft, 9, 1, {20, 20}), soft}), ElementsAre("gaussian_blur", "crop"));
  EXPECT_THAT(ops_of({crop(x + y, 9, 1, {20, 20})}), ElementsAre("add", "crop"));
  EXPECT_THAT(ops_of({crop(soft.on("halide"), 9, 1, {20, 20})}), ElementsAre("gaussian_blur", "crop"));
  EXPECT_THAT(ops_of({extract_channel(x + scalars({1, 2, 3}), 1)}), ElementsAre("add", "extract_channel"));
  EXPECT_THAT(ops_of({flip(convert_color(x, Color::gray))}), ElementsAre("convert_color", "flip"));
}

TEST_F(Hoisting, ChangesNoBitAtAnyBorder) {
  const std::vector<Value> outputs{
      crop(erode(x - gaussian_blur(x, {{7, 3}}), {.size = {2, 4}}), 2, 9, {70, 3}),
      crop(median_blur(box_filter(x, {.size = 9, .border = "constant"}), {7}), 71, 0, {1, 1}),
      expr("x[3:11, 60:, 2]", {{"x", sobel(~x, {.dx = 1, .size = 5})}}),
      crop(resize(x, 2), 65, 3, {70, 9}),
      crop(warp_affine(x, constant(Tensor::of(DType::f64, {2, 3}, {1, 0.2, 3, -0.2, 1, 1}))), 20, 1, {40, 9}),
      rotate(cast(x, DType::i16, {.scale = 3}), 270)};
  const Pipeline moved = compile({{x}, outputs});
  // Pinned ops stay where they are.
  std::vector<Value> pinned;
  pinned.reserve(outputs.size());
  for (const Value& output : outputs) pinned.push_back(output.on("opencv"));
  const Pipeline plain = compile({{x}, pinned}, {.backends = {"opencv"}});
  for (const Size size : {Size{72, 12}, {74, 13}, {150, 40}}) {
    const std::vector<Data> inputs{noise(bgr, size)};
    const Result got = moved(inputs);
    const Result wanted = plain(inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      EXPECT_EQ(max_difference(got[outputs[i]], wanted[pinned[i]]), 0) << "output " << i << " from " << size.width;
  }
}

TEST_F(Hoisting, StillRefusesACropThatDoesNotFit) {
  const Pipeline pipeline = compile({{x}, {crop(soft, 9, 1, {20, 20}).named("part")}});
  EXPECT_THAT(error_of([&] { pipeline({noise(bgr, {28, 30})}); }),
              testing::AllOf(HasSubstr("part"), HasSubstr("at least 29x21")));
}

TEST_F(Hoisting, LeavesAPlanThatABundleHolds) {
  const ScratchFolder folder;
  const Pipeline pipeline = compile({{x}, {crop(erode(x, {.size = {1, 5}}), 5, 6, {20, 10})}});
  const std::vector<Data> inputs{noise(bgr, {40, 17})};
  save_bundle(pipeline, std::array{std::vector{Type::image(bgr)}}, folder / "hoisted.bundle");
  EXPECT_EQ(load(folder / "hoisted.bundle")(inputs).outputs()[0], pipeline(inputs).outputs()[0]);
}

TEST(Placement, GivesALargeBoxToOpenCvUnlessItIsPinned) {
  const Value x = input("x", Type::image(PixelFormat::of(Color::gray)));
  const Value mean = box_filter(~x, {101});
  const auto explained = [&](const Value& output, const CompileOptions& options = {}) {
    return compile({{x}, {output}}, options).explain(std::vector{x.type()});
  };
  EXPECT_THAT(explained(x - mean), HasSubstr("running sums are faster"));
  EXPECT_THAT(explained(x - mean.on("halide")), testing::Not(HasSubstr("opencv")));
  EXPECT_THAT(explained(x - mean, {.backends = {"halide"}}), testing::Not(HasSubstr("opencv")));
}

TEST(Placement, KeepsTheChannelsOfASplitInOneIsland) {
  const Value x = input("x", Type::image(PixelFormat::of(Color::bgr)));
  const Value channels = split(x);
  std::string code;
  compile({{x}, {channels["0"], channels["1"], channels["2"]}},
          {.after_pass = [&](std::string_view, const std::string& graph) { code = graph; }})
      .explain(std::vector{x.type()});
  EXPECT_THAT(code, testing::AllOf(HasSubstr("in island 0"), testing::Not(HasSubstr("in island 1"))));
}

}  // namespace
}  // namespace skerry::test
