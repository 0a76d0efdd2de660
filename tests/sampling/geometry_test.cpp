#include "sampling/pictures.hpp"
#include "skerry/opencv.hpp"

namespace skerry::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// 1 2 3 above 4 5 6.
Image six() {
  return drawn({3, 2}, [](int x, int y) { return 1 + x + (3 * y); });
}

std::vector<double> of_six(const std::function<Value(Value)>& build) {
  return numbers(run(on("opencv", build), {six()}));
}

TEST(Geometry, MovesPixelsWhereItsNameSays) {
  EXPECT_THAT(of_six([](Value x) { return flip(x); }), ElementsAre(3, 2, 1, 6, 5, 4));
  EXPECT_THAT(of_six([](Value x) { return flip(x, "vertical"); }), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(of_six([](Value x) { return rotate(x, 90); }), ElementsAre(4, 1, 5, 2, 6, 3));
  EXPECT_THAT(of_six([](Value x) { return rotate(x, -90); }), ElementsAre(3, 6, 2, 5, 1, 4));
  EXPECT_THAT(of_six([](Value x) { return rotate(x, 180); }), ElementsAre(6, 5, 4, 3, 2, 1));
  EXPECT_THAT(of_six([](Value x) { return crop(x, 1, 1, {2, 1}); }), ElementsAre(5, 6));
  EXPECT_THAT(of_six([](Value x) { return pad(x, {.left = 1, .value = {9}}); }), ElementsAre(9, 1, 2, 3, 9, 4, 5, 6));
  EXPECT_THAT(of_six([](Value x) { return concat({x, crop(x, 0, 0, {1, 2})}); }), ElementsAre(1, 2, 3, 1, 4, 5, 6, 4));
  const Value right = constant(Tensor::of(DType::f64, {2, 3}, {1, 0, 1, 0, 1, 0}));
  EXPECT_THAT(of_six([&](Value x) { return warp_affine(x, right); }), ElementsAre(0, 1, 2, 0, 4, 5));
  EXPECT_THAT(of_six([&](Value x) { return warp_affine(x, right, {.inverse = true}); }), ElementsAre(2, 3, 0, 5, 6, 0));
  const Value down = constant(Tensor::of(DType::f64, {3, 3}, {2, 0, 0, 0, 2, 2, 0, 0, 2}));
  EXPECT_THAT(of_six([&](Value x) { return warp_perspective(x, down); }), ElementsAre(0, 0, 0, 1, 2, 3));
}

TEST(Geometry, PredictsTheSizeThatEveryBackendMakes) {
  for (const std::string& backend : image_backends) {
    const Pipeline half = on(backend, [](Value image) { return resize(image, 0.5); });
    for (const auto& [side, wanted] : {std::pair{11, 6}, {13, 6}, {15, 8}, {1, 1}}) {
      const Image picture = noise(PixelFormat::of(Color::gray), {side, side});
      EXPECT_EQ(half.output_types(std::vector{picture.type()})[0].size(), (Size{wanted, wanted}));
      EXPECT_EQ(run(half, {picture}).image().size(), (Size{wanted, wanted}));
    }
  }
}

TEST(Geometry, ResizeStaysInsideABufferOfExactSize) {
  const Image picture = noise(PixelFormat::of(Color::bgr), {30, 30});
  const auto grow = [](Value image) { return resize(image, {640, 480}); };
  const Pipeline fused = on("halide", grow);
  for (const bool at_end : {false, true})
    EXPECT_TRUE(run(fused, {fenced(picture, at_end)}) == run(on("opencv", grow), {fenced(picture, at_end)}));
}

TEST(Geometry, RefusesWhatDoesNotFit) {
  EXPECT_THAT(error_of([] { of_six([](Value x) { return crop(x, 1, 0, {3, 2}); }); }), HasSubstr("at least 4x2"));
  EXPECT_THAT(error_of([] { of_six([](Value x) { return resize(x, 20000); }); }), HasSubstr("over the limit"));
  EXPECT_THAT(error_of([] { of_six([](Value x) { return rotate(x, 45); }); }), HasSubstr("warp_affine"));
  EXPECT_THAT(error_of([] { of_six([](Value x) { return concat({x, transpose(x)}); }); }),
              HasSubstr("differ (2 and 3)"));
}

TEST(Concat, JoinsTensorsOfAnyTypeAlongAnyAxis) {
  const std::vector<Data> parts{Tensor::of(DType::i64, {2, 1}, {1, 2}), Tensor::of(DType::i64, {2, 1}, {3, 4})};
  const auto along = [&](int axis) {
    return run(on("opencv", [&](Value a, Value b) { return concat({a, b, a}, axis); }), parts).tensor();
  };
  EXPECT_EQ(along(-1), Tensor::of(DType::i64, {2, 3}, {1, 3, 1, 2, 4, 2}));
  EXPECT_EQ(along(0), Tensor::of(DType::i64, {6, 1}, {1, 2, 3, 4, 1, 2}));
}

TEST(Concat, GivesPicturesSideBySideOneColour) {
  const Pipeline pipeline = on("opencv", [](Value a, Value b) { return concat({a, b}, 1); });
  const Image joined =
      run(pipeline, {drawn({1, 1}, [](int, int) { return 7; }), flat(PixelFormat::of(Color::rgb), {1, 1}, {1, 2, 3})})
          .image();
  EXPECT_EQ(joined.format().color, Color::rgb);
  EXPECT_THAT(numbers(joined), ElementsAre(7, 7, 7, 1, 2, 3));
}

TEST(Mat, SharesMemoryAndKeepsItAlive) {
  std::weak_ptr<const void> memory;
  cv::Mat mat;
  {
    const Image image = six();
    memory = image.owner();
    mat = as_mat(image);
    EXPECT_EQ(mat.data, image.row(0));
  }
  std::optional<Image> part = as_image(mat.colRange(1, 3));
  mat.release();
  EXPECT_FALSE(memory.expired());
  EXPECT_THAT(numbers(*part), ElementsAre(2, 3, 5, 6));
  part.reset();
  EXPECT_TRUE(memory.expired());
}

TEST(Mat, KeepsAxesAndRefusesWhatIsNoImage) {
  const Tensor cube = Tensor::of(DType::f32, {2, 1, 2}, {1, 2, 3, 4});
  EXPECT_EQ(as_tensor(as_mat(cube)), cube);
  EXPECT_THAT(error_of([&] { as_image(as_mat(cube)); }), HasSubstr("not an image"));
  EXPECT_THAT(error_of([] { as_image(cv::Mat(2, 2, CV_8UC1), Color::bgr); }), HasSubstr("cannot hold"));
}

}
}
