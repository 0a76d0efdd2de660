#include <fstream>
#include <map>

#include "ops/taps.hpp"
#include "sampling/pictures.hpp"

namespace skerry::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

const PixelFormat bgr = PixelFormat::of(Color::bgr);

Pipeline tensor_on(const std::string& backend, const TensorOptions& options) {
  return on(backend, [&](Value image) { return to_tensor(image, options); });
}

Graph crops_graph(const TensorOptions& options) {
  return graph_of([&](Value image, Value regions) { return to_tensor(image, regions, options); });
}

Pipeline crops_on(const std::string& backend, const TensorOptions& options) {
  return compile(crops_graph(options), only_on(backend));
}

auto near(const std::vector<double>& wanted, double bound = 1e-3) { return Pointwise(DoubleNear(bound), wanted); }

class ToTensor : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, ToTensor, ::testing::ValuesIn(image_backends), [](const auto& test) { return test.param; });

TEST_P(ToTensor, NormalisesEachChannelInTheOrderOfColor) {
  const Pipeline pipeline =
      tensor_on(GetParam(), {.color = Color::rgb, .scale = {0.5}, .mean = {1, 2, 3}, .std = {1, 2, 4}});
  const Data tensor = run(pipeline, {flat(bgr, {2, 1}, {10, 20, 30})});
  EXPECT_EQ(tensor.type(), Type::tensor(DType::f32, {1, 3, 1, 2}));
  EXPECT_THAT(numbers(tensor), near({14, 14, 4, 4, 0.5, 0.5}));
}

TEST_P(ToTensor, RoundsAndSaturatesIntegers) {
  const Pipeline pipeline = tensor_on(
      GetParam(), {.color = Color::bgr, .scale = {1.26}, .mean = {128}, .layout = "nhwc", .dtype = DType::i8});
  EXPECT_EQ(run(pipeline, {flat(bgr, {1, 1}, {0, 10, 250})}).tensor(),
            Tensor::of(DType::i8, {1, 1, 1, 3}, {-128, -115, 127}));
}

TEST_P(ToTensor, GivesTheElementTypesOfModels) {
  for (const DType dtype : {DType::f16, DType::u8, DType::i32, DType::i64}) {
    const Pipeline pipeline = tensor_on(GetParam(), {.color = Color::rgb, .dtype = dtype});
    EXPECT_EQ(run(pipeline, {flat(bgr, {1, 1}, {0, 10, 250})}).tensor(), Tensor::of(dtype, {1, 3, 1, 1}, {250, 10, 0}));
  }
}

TEST_P(ToTensor, TakesSixteenBitsAsTheyAre) {
  const Image deep = flat(PixelFormat::of(Color::gray, DType::u16), {3, 3}, {50000});
  EXPECT_THAT(
      numbers(run(tensor_on(GetParam(), {.size = Size{1, 1}, .color = Color::rgb, .interpolation = "cubic"}), {deep})),
      near({50000, 50000, 50000}, 0.01));
}

TEST_P(ToTensor, LetterboxCentresAtHalfTheSpareRoundedDown) {
  const Pipeline pipeline =
      tensor_on(GetParam(), {.size = Size{2, 4}, .color = Color::gray, .fit = "letterbox", .pad = {9}, .scale = {2}});
  const auto fifty = [](int, int) { return 50; };
  EXPECT_THAT(numbers(run(pipeline, {drawn({20, 10}, fifty)})), near({18, 18, 100, 100, 18, 18, 18, 18}));
  EXPECT_THAT(numbers(run(pipeline, {drawn({1, 100}, fifty)})), near({100, 18, 100, 18, 100, 18, 100, 18}));
}

TEST_P(ToTensor, CenterCropRoundsAsTorchvision) {
  // 3 spare columns start at round(1.5) = 2, and 5 at round(2.5) = 2.
  const Pipeline pipeline = tensor_on(GetParam(), {.size = Size{2, 2}, .color = Color::gray, .fit = "center_crop"});
  for (const int width : {5, 7})
    EXPECT_THAT(numbers(run(pipeline, {drawn({width, 2}, [](int x, int) { return x; })})), near({2, 3, 2, 3}));
}

TEST_P(ToTensor, ImagenetIsResizeThenCropThenNormalise) {
  const Image picture = noise(bgr, {151, 100});
  const Pipeline by_steps = on("opencv", [](Value image) {
    const Value part = crop(resize(image, {48, 32}, {.interpolation = "linear_antialias"}), 10, 2, {28, 28});
    return to_tensor(
        part, {.color = Color::rgb, .scale = {1.0 / 255}, .mean = {0.485, 0.456, 0.406}, .std = {0.229, 0.224, 0.225}});
  });
  const Pipeline preset = tensor_on(GetParam(), {.size = Size{28, 28}, .preset = "imagenet"});
  EXPECT_LE(gap(run(preset, {picture}), run(by_steps, {picture})), 1.01 / 255 / 0.224);
}

TEST_P(ToTensor, ReadsBt709ByItsTag) {
  PixelFormat format = PixelFormat::of(Color::i420);
  format.matrix = YuvMatrix::bt709;
  const Pipeline pipeline = tensor_on(GetParam(), {.size = Size{1, 1}, .color = Color::rgb});
  EXPECT_THAT(numbers(run(pipeline, {flat(format, {6, 4}, {63, 102, 240})})), near({255, 0, 0}, 1));
}

TEST_P(ToTensor, KeepsOnePixelImagesFlatInEveryMode) {
  for (const std::string& mode : all_modes) {
    const Pipeline pipeline =
        tensor_on(GetParam(), {.size = Size{32, 32}, .color = Color::gray, .interpolation = mode});
    for (const Size size : {Size{1, 50}, Size{50, 1}, Size{1, 1}})
      EXPECT_THAT(numbers(run(pipeline, {fenced(drawn(size, [](int, int) { return 77; }))})),
                  Each(DoubleNear(77, 1e-3)))
          << mode;
  }
}

TEST_P(ToTensor, IsWithinOneLevelOfOpenCv) {
  for (const char* mode : {"linear", "nearest", "cubic", "area"}) {
    const Pipeline pipeline =
        crops_on(GetParam(), {.size = Size{37, 45}, .color = Color::bgr, .interpolation = mode, .layout = "nhwc"});
    const Pipeline plain = on("opencv", [&](Value image) { return resize(image, {37, 45}, {.interpolation = mode}); });
    for (const Size size : {Size{256, 256}, Size{74, 90}, Size{16, 8}, Size{128, 16}, Size{37, 45}, Size{2, 64}}) {
      const Image picture = noise(bgr, size);
      const Region all = Region::of({0, 0, static_cast<float>(size.width), static_cast<float>(size.height)});
      EXPECT_LE(gap(run(pipeline, {picture, all}), run(plain, {picture})), 1) << mode << " from " << size.width;
    }
  }
}

TEST_P(ToTensor, EnlargesByAreaAsOpenCvDoes) {
  // Column 18 starts at 11, less a rounding error.
  const Image picture = noise(bgr, {33, 2});
  const Pipeline pipeline =
      crops_on(GetParam(), {.size = Size{54, 2}, .color = Color::bgr, .interpolation = "area", .layout = "nhwc"});
  const Pipeline plain = on("opencv", [](Value image) { return resize(image, {54, 2}, {"area"}); });
  EXPECT_LE(gap(run(pipeline, {picture, Region::of({0, 0, 33, 2})}), run(plain, {picture})), 1);
}

TEST_P(ToTensor, AndResizeEqualPillow) {
  const auto load = [](const std::string& name, Size size) {
    Image image(PixelFormat::of(Color::rgb), size);
    std::ifstream file(PILLOW_CASES + name, std::ios::binary);
    EXPECT_TRUE(file.read(image.row<char>(0), image.type().bytes()));
    return image;
  };
  std::ifstream cases(PILLOW_CASES "cases.txt");
  std::map<std::pair<std::string, int>, Pipeline> pipelines;
  std::string name;
  std::string mode;
  for (Size from, to; cases >> name >> mode >> from.width >> from.height >> to.width >> to.height;) {
    const auto both = [&](Value image) {
      const Value tensor = to_tensor(image, {.size = to, .color = Color::rgb, .interpolation = mode, .layout = "nhwc"});
      return to.width == 37 ? tensor : resize(image, to, {.interpolation = mode});
    };
    const Pipeline& pipeline = pipelines.try_emplace({mode, to.width}, on(GetParam(), both)).first->second;
    EXPECT_EQ(gap(run(pipeline, {fenced(load(name + ".in", from))}), load(name + ".out", to)), 0) << "case " << name;
  }
  EXPECT_EQ(pipelines.size(), 10U);
}

TEST_P(ToTensor, RegionsRepeatTheEdgeAndKeepTheirPlaces) {
  const Image ramp = fenced(drawn({100, 100}, [](int x, int y) { return x + y; }));
  const std::vector<Region> boxes{
      Region::of({-2, 10, 2, 11}),           Region::of({200, 300, 240, 310}), Region::of({5, 5, 5, 9}),
      Region::of({10.25, 20, 14.25, 21}),    Region::of({14, 0, 10, 1}),       turned({10.5, 20}, 4, 1, 90),
      Region::of({-1e15F, -1e15F, 1e15F, 0})};
  const List crops = run(crops_on(GetParam(), {.size = Size{4, 1}, .color = Color::gray}), {ramp, boxes}).list();
  ASSERT_EQ(crops.size(), boxes.size());
  EXPECT_THAT(numbers(crops[0]), near({10, 10, 10, 11}));
  EXPECT_THAT(numbers(crops[1]), near({198, 198, 198, 198}));
  EXPECT_TRUE(crops[2].empty());
  EXPECT_THAT(numbers(crops[3]), near({30.25, 31.25, 32.25, 33.25}));
  EXPECT_THAT(numbers(crops[4]), near({13, 12, 11, 10}));
  EXPECT_THAT(numbers(crops[5]), near({28, 29, 30, 31}));
  EXPECT_THAT(numbers(crops[6]), near({0, 0, 99, 99}));
}

TEST_P(ToTensor, SamplesPaddedNv12LikeItsConversion) {
  const Image picture =
      run(on("opencv", [](Value image) { return convert_color(resize(image, {100, 36}), Color::nv12); }),
          {noise(bgr, {2, 2})})
          .image();
  const std::vector<Region> boxes{Region::of({3, 5, 3, 10}), Region::of({3, 5, 4, 6}), Region::of({3, 5, 10, 14}),
                                  Region::of({0, 0, 100, 36})};
  const TensorOptions options{.size = Size{16, 16}, .color = Color::bgr};
  const Pipeline pipeline = crops_on(GetParam(), options);
  const Data crops = run(pipeline, {picture, boxes});
  EXPECT_EQ(run(pipeline, {fenced(picture, true, 28), boxes}), crops);

  const Pipeline converting = on("opencv", [&](Value image, Value regions) {
    return to_tensor(convert_color(image, Color::bgr), regions, options);
  });
  const Data converted = run(converting, {picture, boxes});
  EXPECT_TRUE(crops.list()[0].empty());
  for (const int i : {1, 2, 3}) EXPECT_LE(gap(crops.list()[i], converted.list()[i]), 6) << "box " << i;
}

TEST(CropEach, GivesCropsAtTheirOwnSize) {
  const Pipeline pipeline = on("opencv", [](Value image, Value regions) { return crop_each(image, regions); });
  const Image ramp = drawn({9, 9}, [](int x, int y) { return (10 * y) + x; });
  const Data crops = run(pipeline, {ramp, std::vector{Region::of({2, 3, 5, 4}), Region::of({8, 7, 9, 9})}});
  EXPECT_THAT(numbers(crops.list()[0]), ElementsAre(32, 33, 34));
  EXPECT_EQ(crops.list()[1].image().size(), (Size{1, 2}));
  EXPECT_THAT(error_of([&] { run(pipeline, {ramp, Region::of({0, 0, 1e6, 1e6})}); }), HasSubstr("over the limit"));
}

TEST(CropEach, IsNotResampledTwice) {
  const TensorOptions options{.size = Size{8, 8}, .color = Color::rgb};
  const std::vector<Data> inputs{noise(bgr, {40, 40}), std::vector{turned({20, 20}, 13.5, 7.3, 20)}};
  const Pipeline through =
      on("opencv", [&](Value image, Value regions) { return to_tensor(crop_each(image, regions), options); });
  EXPECT_EQ(run(through, inputs), run(crops_on("opencv", options), inputs));
}

TEST(CropEach, IsSampledAtTheSizeThatAResizeWants) {
  const Pipeline pipeline =
      on("opencv", [](Value image, Value boxes) { return resize(crop_each(image, boxes), {4, 1}); });
  const Image ramp = drawn({9, 1}, [](int x, int) { return 20 * x; });
  EXPECT_THAT(numbers(run(pipeline, {ramp, Tensor::of(DType::f32, {1, 4}, {2, 0, 4, 1})}).list().at(0)),
              ElementsAre(35, 45, 55, 65));
}

TEST(Locate, CoversTheBars) {
  const Params params = TensorOptions{.size = Size{10, 10}, .preset = "ultralytics"}.params();
  const Pipeline pipeline =
      on("opencv", [&](Value image, Value region) { return step("locate", {image, {"region", region}}, params); });
  EXPECT_EQ(run(pipeline, {noise(bgr, {4, 4}), Region::of({10, 20, 110, 70})}).region().box(), (Box{10, 0, 110, 100}));
}

TEST(ToTensorErrors, NameTheKey) {
  const Value image = input("image", Type::image(bgr));
  EXPECT_THAT(error_of([&] { to_tensor(image, {}); }), HasSubstr("'color' is missing"));
  EXPECT_THAT(error_of([&] { to_tensor(image, {.color = Color::rgb, .mean = {1, 2}}); }),
              HasSubstr("'mean' has 2 numbers"));
  EXPECT_THAT(error_of([&] { to_tensor(image, {.color = Color::rgb, .std = {0}}); }), HasSubstr("'std'"));
  EXPECT_THAT(error_of([&] { to_tensor(image, {.size = Size{40000, 1}, .color = Color::rgb}); }), HasSubstr("size"));
}

// Regions take a list at run time, which the shared table of cases does not.
TEST(ToTensorBackends, AgreeOnEveryKindOfRegion) {
  PixelFormat deep = PixelFormat::of(Color::i422, DType::u16);
  deep.matrix = YuvMatrix::bt2020;
  deep.range = YuvRange::full;
  const std::vector<std::pair<PixelFormat, TensorOptions>> cases{
      {PixelFormat::of(Color::i420), {.color = Color::rgb, .fit = "letterbox", .pad = {1, 2, 3}}},
      {PixelFormat::of(Color::nv12), {.color = Color::bgr, .interpolation = "cubic", .layout = "nhwc"}},
      {deep, {.color = Color::gray, .fit = "center_crop", .keep = 0.8}},
      {PixelFormat::of(Color::i420), {.color = Color::rgb, .fit = "letterbox", .interpolation = "linear_antialias"}},
      {PixelFormat::of(Color::rgba), {.color = Color::bgr, .interpolation = "area"}},
      {PixelFormat::of(Color::gray, DType::f32), {.color = Color::gray, .interpolation = "cubic_antialias"}},
      {PixelFormat::of(Color::bgr, DType::i16), {.color = Color::rgb, .fit = "letterbox", .anchor = "top_left"}},
  };
  const std::vector<Region> regions{Region::of({0.3F, 1.7F, 60.2F, 90}),
                                    Region::of({-30, -20, 400, 300}),
                                    Region::of({50, 80, 2, 3}),
                                    turned({30, 20}, 70, 25, 33),
                                    turned({0, 0}, 3, 9, 200),
                                    Region::of({5e6, -7e6, 6e6, 9e6}),
                                    {.map = {{60, 10, 4, -5, 70, 8, 0.4, 0.2, 2}}}};
  for (auto [format, options] : cases) {
    options.size = Size{35, 50};
    Comparison comparison(crops_graph(options));
    const bool rounds = is_wide(parse_interpolation(options.interpolation.value_or("linear")));
    const double bound = rounds || format.dtype == DType::i16 ? 1.001 : 0.05;
    for (const Size size : {Size{1, 1}, Size{2, 3}, Size{5, 3}, Size{17, 1}, Size{67, 131}, Size{300, 200}}) {
      const Image picture = noise(format, size);
      for (const bool at_end : {false, true})
        comparison.check({fenced(picture, at_end, at_end ? 0 : 12), regions}, {bound});
    }
  }
}

// Far from the corner, floats are coarse enough that many positions lie within one rounding of a pixel's centre.
TEST(ToTensorBackends, AgreeOnEveryPixelOfALargeRegionInPerspective) {
  const std::vector<Region> regions{{.map = {{900, 40, 11000, 30, 150, 20, 0.01, 0.005, 3}}}};
  const Image picture = noise(PixelFormat::of(Color::gray), {4096, 80});
  for (const std::string mode : {"linear", "cubic"}) {
    const TensorOptions options{.size = Size{300, 100}, .color = Color::gray, .interpolation = mode};
    SCOPED_TRACE(mode);
    Comparison(crops_graph(options)).check({picture, regions}, {1});
  }
}

}
}
