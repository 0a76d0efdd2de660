// Pictures from tensors and maps, text on them, and sizes that follow another picture's.
#include "skerry/ops/pictures.hpp"

#include <cmath>

#include "helpers.hpp"
#include "io/sinks/picture.hpp"
#include "ops/text_template.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/sampling.hpp"

namespace skerry::test {
namespace {

using enum DType;

Image image_from(const Tensor& tensor, const ToImageOptions& options = {}) {
  return run_on(tensor, [&](Value in) { return to_image(in, options); }).image();
}

TEST(ToImage, EveryLayoutOfRgbGivesTheSamePicture) {
  const Image wanted = picture({2, 1}, {51, 0, 255, 255, 102, 0}, u8, Color::bgr);
  const std::vector<double> planes{1.2, -0.1, 0, 0.4, 0.2, 1};
  const std::vector<double> pixels{1.2, 0, 0.2, -0.1, 0.4, 1};
  for (const DType dtype : {f16, f32, f64}) {
    EXPECT_EQ(image_from(Tensor::of(dtype, {1, 3, 1, 2}, planes), {.color = Color::rgb}), wanted);
    EXPECT_EQ(image_from(Tensor::of(dtype, {3, 1, 2}, planes), {.color = Color::rgb}), wanted);
    EXPECT_EQ(image_from(Tensor::of(dtype, {1, 1, 2, 3}, pixels), {.color = Color::rgb}), wanted);
    EXPECT_EQ(image_from(Tensor::of(dtype, {1, 2, 3}, pixels), {.color = Color::rgb}), wanted);
  }
  EXPECT_THAT(numbers_in(image_from(Tensor::of(u8, {4, 1, 1}, {1, 2, 3, 4}), {.color = Color::rgba})),
              ElementsAre(3, 2, 1, 4));
  EXPECT_THAT(numbers_in(image_from(Tensor::of(u8, {3, 1, 1}, {1, 2, 3}), {.color = Color::bgr})),
              ElementsAre(1, 2, 3));
}

TEST(ToImage, ScalesRoundsAndSaturates) {
  for (const Shape& shape : {Shape{2, 2}, Shape{1, 2, 2}, Shape{2, 2, 1}, Shape{1, 1, 2, 2}, Shape{1, 2, 2, 1}})
    EXPECT_EQ(image_from(Tensor::of(i64, shape, {-5, 7, 300, 1e12})), picture({2, 2}, {0, 7, 255, 255}));
  EXPECT_THAT(numbers_in(image_from(Tensor::of(boolean, {1, 2}, {1, 0}))), ElementsAre(255, 0));
  const Tensor wild = Tensor::of(f32, {1, 4}, {NAN, INFINITY, -1e30, 1});
  EXPECT_THAT(numbers_in(image_from(wild, {.dtype = u16})), ElementsAre(0, 65535, 0, 65535));
  EXPECT_THAT(numbers_in(image_from(wild, {.dtype = i32})), ElementsAre(0, 2147483647, -2147483648.0, 1));
  EXPECT_THAT(numbers_in(image_from(Tensor::of(f32, {3, 1, 1}, {1}),
                                    {.color = Color::rgb, .scale = {10, 20, 30}, .offset = {1, 2, 3}})),
              ElementsAre(33, 22, 11));
}

TEST(ToImage, FollowsSizesThatAreOpenUntilTheRun) {
  const Value frame = input("frame");
  const Value tensor = to_tensor(frame, {.color = Color::rgb, .scale = {1.0 / 255}});
  const Pipeline there_and_back =
      compile({{frame}, {to_image(tensor, {.color = Color::rgb})}}, {.backends = {"opencv"}});
  for (const Size size : {Size{3, 3}, Size{7, 2}}) {
    const Image image = noise(PixelFormat::of(Color::bgr), size);
    EXPECT_EQ(there_and_back({image}).outputs()[0].image(), image);
  }
}

TEST(ToImage, DoesNotGuess) {
  const auto error = [](const Shape& shape, const ToImageOptions& options = {}) {
    return error_of([&] { image_from(Tensor::of(f32, shape, {0}), options); });
  };
  EXPECT_THAT(error({1, 3, 8, 8}), HasSubstr("set 'color' to their order, rgb or bgr"));
  EXPECT_THAT(error({1, 8, 8, 4}), HasSubstr("rgba or bgra"));
  EXPECT_THAT(error({1, 3, 8, 3}, {.color = Color::rgb}), HasSubstr("set 'layout'"));
  EXPECT_THAT(error({2, 1, 8, 8}), HasSubstr("split_batch"));
  EXPECT_THAT(error({1, 21, 8, 8}), HasSubstr("to_class_map"));
  EXPECT_THAT(error({8}), HasSubstr("rows and columns"));
  EXPECT_THAT(error({0, 8}), HasSubstr("at least one pixel"));
}

TEST(SavedPicture, FloatsUpToTwoAreFractions) {
  EXPECT_THAT(numbers_in(io::picture_of(picture({3, 1}, {0.2, 1.02, 2}, f32))), ElementsAre(51, 255, 255));
  EXPECT_THAT(numbers_in(io::picture_of(picture({2, 1}, {1, 2.1}, f32))), ElementsAre(1, 2));
  EXPECT_THAT(numbers_in(io::picture_of(picture({3, 1}, {0, 1, 2}, f32))), ElementsAre(0, 255, 255));
  EXPECT_THAT(numbers_in(io::picture_of(picture({2, 1}, {0, 1}, f32))), ElementsAre(0, 255));
}

TEST(Paste, GivesEachPixelToTheRegionThatItLiesDeepestIn) {
  const auto pasted = [](const List& pictures, const List& regions, double scale = 1) {
    const Value a = input("a", Type::list(Type::image(PixelFormat::of(Color::gray))));
    const Value b = input("b", Type::list(Type::region()));
    const Value image = input("image");
    const Pipeline pipeline = compile({{image, a, b}, {paste(image, a, b, scale)}});
    return numbers_in(pipeline({picture({8, 1}, {9}), pictures, regions}).outputs()[0]);
  };
  const Image low = picture({4, 1}, {1, 2, 3, 4});
  const Image high = picture({4, 1}, {11, 12, 13, 14});
  const Region left = Region::of({0, 0, 4, 1});
  const Region right = Region::of({2, 0, 6, 1});
  EXPECT_THAT(pasted({low, high}, {left, right}), ElementsAre(1, 2, 3, 12, 13, 14, 9, 9));
  EXPECT_THAT(pasted({Data(), high}, {left, right}), ElementsAre(9, 9, 11, 12, 13, 14, 9, 9));
  EXPECT_THAT(pasted({low}, {Region::of({3, 0, 5, 0.5})}, 2), ElementsAre(9, 9, 9, 9, 9, 9, 1, 2));
  EXPECT_THAT(pasted({low}, {Region{.map = {{-4, 0, 4, 0, -1, 1, 0, 0, 1}}}}), ElementsAre(4, 3, 2, 1, 9, 9, 9, 9));
  EXPECT_THAT(pasted({low}, {Region::of({-1e30F, 0, -1e20F, 1})}), ElementsAreArray(std::vector(8, 9)));
  EXPECT_THAT(error_of([&] { pasted({low}, {left, right}); }), HasSubstr("1 pictures for 2 regions"));
  EXPECT_TRUE(run_on(low, Region::of({0, 0, 4, 1}), [](Value in, Value place) {
                return paste(in, in, step("grow_regions", {place}, {{"pixels", -9}}));
              }).empty());
}

TEST(Palette, IsVocsOrTheUsers) {
  const Tensor classes = Tensor::of(i64, {1, 1, 4}, {0, 15, -1, 20});
  EXPECT_THAT(numbers_in(run_on(classes, [](Value in) { return apply_palette(in); })),
              ElementsAre(0, 0, 0, 128, 128, 192, 0, 0, 0, 128, 64, 0));
  EXPECT_THAT(numbers_in(run_on(classes, [](Value in) { return apply_palette(in, {{1, 2, 3}, {4, 5, 6}}); })),
              ElementsAre(3, 2, 1, 6, 5, 4, 0, 0, 0, 3, 2, 1));
  EXPECT_THAT(error_on(classes, [](Value in) { return apply_palette(in, {{1, 2, 300}}); }), HasSubstr("0 to 255"));
}

TEST(ColorMap, SpansTheFiniteValuesOrItsRange) {
  const auto colors = [](const std::vector<double>& values, const std::vector<double>& range = {}) {
    return numbers_in(run_on(Tensor::of(f32, {1, std::ssize(values)}, values),
                             [&](Value in) { return apply_color_map(in, {.map = "viridis", .range = range}); }));
  };
  // Viridis runs from #440154 to #fde725.
  EXPECT_THAT(colors({-3, 5, NAN, INFINITY}), ElementsAre(84, 1, 68, 37, 231, 253, 0, 0, 0, 37, 231, 253));
  EXPECT_THAT(colors({-3, 5}, {1, 0}), ElementsAre(37, 231, 253, 84, 1, 68));
  EXPECT_THAT(colors({7}), ElementsAre(84, 1, 68));
}

Data classes_of(const Model& model, Size frame) {
  return run_on(picture(frame, {0}), [&](Value in) { return to_class_map(infer(model, in)); });
}

TEST(ClassMap, UndoesALetterboxWithoutBlendingNumbers) {
  const Tensor numbers = Tensor::of(i64, {1, 4, 4}, {9, 9, 9, 9, 0, 0, 20, 20, 5, 5, 0, 20, 9, 9, 9, 9});
  const Data map = classes_of(model_giving(numbers, {1, 4, 4, 3}, {{"fit", "letterbox"}}), {8, 4});
  EXPECT_EQ(map.image(), picture({8, 4}, {0, 0, 0, 0, 20, 20, 20, 20, 0, 0, 0, 0, 20, 20, 20, 20,  //
                                          5, 5, 5, 5, 0,  0,  20, 20, 5, 5, 5, 5, 0,  0,  20, 20},
                                 i32));
}

TEST(ClassMap, MixesScoresBeforeItChooses) {
  // Class 2 wins in neither cell, but between them.
  const Tensor planes = Tensor::of(f32, {1, 3, 1, 2}, {1, 0, 0, 1, 0.7, 0.7});
  const Tensor pixels = Tensor::of(u8, {1, 2, 2, 3}, {10, 0, 7, 0, 10, 7, 10, 0, 7, 0, 10, 7});
  EXPECT_THAT(numbers_in(classes_of(model_giving(planes, {1, 3, 4, 8}, {}), {5, 1})), ElementsAre(0, 0, 2, 1, 1));
  EXPECT_THAT(numbers_in(classes_of(model_giving(pixels, {1, 4, 8, 3}, {}), {5, 1})), ElementsAre(0, 0, 2, 1, 1));
}

TEST(ClassMap, IsMinusOneOutsideATurnedRegion) {
  const Model model = model_giving(Tensor::of(i32, {1, 1, 2}, {3, 4}), {1, 3, 4, 8}, {});
  const Region downwards{.map = {{0, -1, 2, 2, 0, 0, 0, 0, 1}}};
  const Data map =
      run_on(picture({3, 2}, {0}), downwards, [&](Value in, Value roi) { return to_class_map(infer(model, in, roi)); });
  EXPECT_THAT(numbers_in(map), ElementsAre(-1, 3, -1, -1, 4, -1));
}

TEST(ClassMap, IsMinusOneUnderTheLetterboxOfARegion) {
  const Model model = model_giving(Tensor::of(i32, {1, 1, 1}, {7}), {1, 3, 4, 4}, {{"fit", "letterbox"}});
  const Data map = run_on(picture({4, 1}, {0}), Region::of({1, 0, 3, 4}),
                          [&](Value in, Value roi) { return to_class_map(infer(model, in, roi)); });
  EXPECT_THAT(numbers_in(map), ElementsAre(-1, 7, 7, -1));
}

TEST(ToMask, IsZeroUnderTheLetterboxOfARegion) {
  const Model model = model_giving(Tensor::of(f32, {1, 1, 1}, {0.5}), {1, 3, 4, 4}, {{"fit", "letterbox"}});
  const Data mask = run_on(picture({4, 1}, {0}), Region::of({1, 0, 3, 4}),
                           [&](Value in, Value roi) { return to_mask(infer(model, in, roi)); });
  EXPECT_THAT(numbers_in(mask), ElementsAre(0, 0.5, 0.5, 0));
}

TEST(ClassMap, RefusesProbabilities) {
  const Model model = model_giving(Tensor::of(f32, {1, 1, 2, 2}, {0.25}), {1, 3, 4, 4}, {});
  EXPECT_THAT(error_of([&] { classes_of(model, {4, 4}); }), HasSubstr("use to_mask"));
}

TEST(ToFrame, UndoesTheOutputsStrideAndTheLetterbox) {
  const Model model = model_giving(Tensor::of(f32, {1, 1, 4, 4}, {0}), {1, 3, 8, 8}, {{"fit", "letterbox"}});
  Region found = Region::of({1, 1, 3, 2});
  found.points = {{2, 2}};
  const Data placed =
      run_on(picture({40, 20}, {0}), found, [&](Value in, Value what) { return to_frame(what, infer(model, in)); });
  expect_near(placed.region().box(), {10, 0, 30, 10});
  EXPECT_EQ(placed.region().points[0], (Point{20, 10}));
}

TEST(Resize, TakesAnotherPicturesSizeOnEachCall) {
  for (const std::string backend : {"opencv", "halide"}) {
    const Value a = input("a");
    const Value b = input("b");
    const Pipeline pipeline = compile({{a, b}, {resize_like(a, b).on(backend)}});
    const Image small = noise(PixelFormat::of(Color::bgr), {9, 5});
    for (const Size size : {Size{40, 22}, Size{3, 7}})
      EXPECT_EQ(pipeline({small, noise(PixelFormat::of(Color::i420), size)}).outputs()[0],
                run_on(small, [&](Value in) { return resize(in, size); }));
  }
  const auto both = [](Value in) { return step("resize", {in, {"like", in}}, {{"size", 4}}); };
  EXPECT_THAT(error_on(picture({2, 2}, {0}), both), HasSubstr("give either"));
}

TEST(Text, ShowsEachKindOfValue) {
  const auto shown = [](const char* text, const std::vector<Data>& values) {
    return TextTemplate(text).filled(values);
  };
  const Data cat = Classes{{3, 0.876F, "cat"}};
  EXPECT_EQ(shown("{} cars {{x}}", {Tensor::of(i32, {}, {1234567})}), "1234567 cars {x}");
  EXPECT_EQ(shown("{} {:.1f}", {Tensor::of(f32, {2}, {0.1, 2}), Tensor::of(f32, {1}, {2.26})}), "0.1 2 2.3");
  EXPECT_EQ(shown("{} {:.0%} {}", {cat, cat, Data()}), "cat 88% -");
  const Data regions = List{Region{.label = "{a}"}, Region{.class_id = 2}, Data()};
  EXPECT_EQ(shown("{}", {regions}), "{a}, class 2, -");
  EXPECT_THAT(shown("{}", {Tensor::of(u8, {1000}, {1})}), testing::EndsWith("1 1 ..."));
  for (const char* text : {"{", "a}", "{0}", "{:.99f}", "{:.2"})
    EXPECT_THAT(error_of([&] { TextTemplate{text}.fields(); }), HasSubstr("starts no field"));
}

TEST(Text, IsDrawnWhereItIsTold) {
  const Image white = picture({200, 100}, {255}, u8, Color::bgr);
  const auto drawn = [&](const char* text, const std::vector<Value>& values, Point at) {
    return run_on(white, [&](Value in) { return draw_text(in, text, values, {.at = at, .height = 12}); }).image();
  };
  const auto level = [](const Image& image, int x, int y) { return image.row(y)[3 * x]; };
  EXPECT_EQ(drawn("n = {}", {42}, {10, 20}), drawn("n = 42", {}, {10, 20}));
  EXPECT_NE(drawn("n = {}", {43}, {10, 20}), drawn("n = 42", {}, {10, 20}));
  const Image top = drawn("a\nb", {}, {10, 20});
  EXPECT_THAT((std::array{level(top, 9, 20), level(top, 10, 20), level(top, 10, 59), level(top, 10, 60)}),
              ElementsAre(255, 0, 0, 255));
  const Image bottom = drawn("a\nb", {}, {-10, -20});
  EXPECT_THAT((std::array{level(bottom, 189, 79), level(bottom, 190, 79), level(bottom, 189, 80)}),
              ElementsAre(0, 255, 255));
  EXPECT_THAT(error_of([&] { drawn("{} {}", {1}, {}); }), HasSubstr("one value for each"));
}

TEST(Text, GivesEachRegionItsOwnEntry) {
  const Image white = picture({200, 100}, {255}, u8, Color::bgr);
  const Value boxes = constant(Tensor::of(f32, {2, 4}, {10, 20, 90, 60, 110, 30, 190, 70}));
  const auto entries = [](const std::vector<double>& numbers) {
    return split_batch(constant(Tensor::of(f32, {std::ssize(numbers)}, numbers)));
  };
  const auto drawn = [&](const Value& numbers, Point at) {
    const DrawTextOptions options{.at = at, .height = 12, .regions = boxes};
    return run_on(white, [&](Value in) { return draw_text(in, "{} of {}", {numbers, 9}, options); });
  };
  const auto by_hand = [&](Point first, Point second) {
    return run_on(white, [&](Value in) {
      return draw_text(draw_text(in, "3 of 9", {}, {first, 12}), "7 of 9", {}, {second, 12});
    });
  };
  EXPECT_EQ(drawn(entries({3, 7}), {2, 1}), by_hand({12, 61}, {112, 71}));
  EXPECT_EQ(drawn(entries({3, 7}), {-1, -1}), by_hand({-111, -41}, {-11, -31}));
  EXPECT_THAT(error_of([&] { drawn(entries({3}), {}); }), HasSubstr("1 entries for 2 regions"));
  EXPECT_THAT(error_on(white, [&](Value in) { return draw_text(crop_each(in, boxes), "{}", {entries({3, 7})}); }),
              HasSubstr("the crops' 'regions'"));
}

Shape shape_for(Size frame, TensorOptions options) {
  options.color = Color::gray;
  return run_on(picture(frame, {0}), [&](Value in) { return to_tensor(in, options); }).tensor().shape();
}

TEST(Sizing, BoundsTheSidesAndRoundsThem) {
  const TensorOptions bounded{.max_side = 200, .min_side = 64, .multiple = 16};
  EXPECT_EQ(shape_for({100, 75}, bounded), (Shape{1, 1, 80, 96}));
  EXPECT_EQ(shape_for({49, 98}, bounded), (Shape{1, 1, 128, 64}));
  EXPECT_EQ(shape_for({1000, 500}, bounded), (Shape{1, 1, 96, 192}));
  EXPECT_EQ(shape_for({1000, 1}, bounded), (Shape{1, 1, 16, 256}));
}

TEST(Sizing, ALineOfTextKeepsItsAspectAndIsPaddedOrSqueezed) {
  const TensorOptions line{.color = Color::gray, .pad = {7}, .height = 1, .width = {4, 6}};
  for (const std::string backend : {"opencv", "halide"}) {
    const Value frame = input("frame");
    const Pipeline pipeline = compile({{frame}, {to_tensor(frame, line).on(backend)}});
    const auto row = [&](int width) { return numbers_in(pipeline({picture({width, 4}, {100})}).outputs()[0]); };
    EXPECT_THAT(row(7), ElementsAre(100, 100, 7, 7));
    EXPECT_THAT(row(20), ElementsAreArray(std::vector(5, 100)));
    EXPECT_THAT(row(90), ElementsAreArray(std::vector(6, 100)));
  }
  EXPECT_EQ(shape_for({50, 10}, {.multiple = 16, .height = 4}), (Shape{1, 1, 4, 32}));
  EXPECT_THAT(error_of([] { shape_for({4, 4}, {.width = {4}}); }), HasSubstr("goes with 'height'"));
  EXPECT_THAT(error_of([] { shape_for({4, 4}, {.min_side = 4, .height = 4}); }), HasSubstr("leave out"));
}

TEST(Sizing, PixelsOfTheModelsInputGoBackToTheFrame) {
  const Model model =
      model_giving(Tensor::of(f32, {1, 1, 6}, {8, 4, 16, 8, 0.9, 0}), {1, 3, any_size, any_size}, {{"max_side", 32}});
  const Data found = run_on(picture({320, 160}, {0}),
                            [&](Value in) { return step("detect", {in}, {{"model", model}, {"decoder", "boxes"}}); });
  expect_near(found.regions().at(0).box(), {80, 40, 160, 80});
}

}
}
