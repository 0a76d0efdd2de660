#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "skerry/opencv.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/reductions.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Value x = input("x");

Data reference(const Value& output, const Data& given) {
  std::vector<Data> outputs(1);
  compile({{x}, {output}}, {.backends = {"opencv"}}).run({&given, 1}, outputs);
  return outputs[0];
}

TEST(Reference, CompositeOpsEqualOpenCVsSingleCalls) {
  const cv::Mat gray = (as_mat(noise(PixelFormat::of(Color::gray), {45, 31})) / 3) + 20;
  cv::Mat wanted;
  const auto gap = [&](const Value& output) {
    return max_difference(reference(output, as_image(gray)), as_image(wanted));
  };
  cv::equalizeHist(gray, wanted);
  EXPECT_EQ(gap(equalize_hist(x)), 0);
  cv::threshold(gray, wanted, 0, 255, cv::THRESH_OTSU);
  EXPECT_EQ(gap(threshold(x, {.otsu = true})), 0);
  cv::normalize(gray, wanted, 10, 250, cv::NORM_MINMAX);
  EXPECT_EQ(gap(normalize(x, {"min_max", 10, 250})), 0);
  cv::morphologyEx(gray, wanted, cv::MORPH_BLACKHAT, cv::getStructuringElement(cv::MORPH_ELLIPSE, {5, 5}), {-1, -1}, 2);
  EXPECT_EQ(gap(morphology_ex(x, "black_hat", {5, "ellipse", 2})), 0);
  cv::GaussianBlur(gray, wanted, {}, 1.7);
  EXPECT_EQ(gap(gaussian_blur(x, {.sigma = 1.7})), 0);
}

TEST(Reference, IntegersRoundAndSaturate) {
  const Tensor bytes = Tensor::of(DType::u8, {3}, {0, 5, 250});
  EXPECT_THAT(reference(x + 10, bytes).tensor().numbers(), ElementsAre(10, 15, 255));
  EXPECT_THAT(reference(x + 2.5, Tensor::of(DType::u8, {6}, {0, 1, 2, 3, 4, 254})).tensor().numbers(),
              ElementsAre(2, 4, 4, 6, 6, 255));
  EXPECT_THAT(reference(x * 0.5, bytes).tensor().numbers(), ElementsAre(0, 2, 125));
  EXPECT_THAT(reference(100 / x, bytes).tensor().numbers(), ElementsAre(0, 20, 0));
  EXPECT_THAT(reference(x + x, Tensor::of(DType::i32, {1}, {2e9})).tensor().numbers(), ElementsAre(2147483647));
  EXPECT_THAT(reference(cast(x, DType::u8), Tensor::of(DType::f32, {3}, {-1, 2.5, 1e20})).tensor().numbers(),
              ElementsAre(0, 2, 255));
}

TEST(Reference, ResultsBeyondAnIntKeepTheirSign) {
  const auto image = [](DType dtype, double level) {
    Image flat(PixelFormat::plain(1, dtype), {21, 3});
    Tensor::of(dtype, flat.tensor().shape(), {level}).copy_to(flat.tensor());
    return flat;
  };
  const Image bright = image(DType::i16, 30000);
  for (const Value& huge :
       {multiply(x, x, {.scale = 3}), x / 1e-6, divide(x, x, {.scale = 1e10}), add_weighted(x, x, {1e5, 1}),
        cast(x, DType::i16, {.scale = 1e5}), filter2d(x, Tensor::of(DType::f32, {1, 2}, {1e5, 1})),
        sep_filter2d(x, {1e3}, {1e3}), scharr(x, {.dx = 1, .delta = 1e10})})
    EXPECT_EQ(reference(huge, bright).image(), image(DType::i16, 32767));
  EXPECT_EQ(reference(box_filter(x, {.size = 512, .normalize = false, .dtype = DType::f32}), bright).image(),
            image(DType::f32, 30000.0 * 512 * 512));
}

TEST(Reference, TheMeanOfTwoWhitePixelsIsWhite) {
  const Tensor white = Tensor::of(DType::u8, {2, 21}, {255});
  const Image picture = Image::view(PixelFormat::of(Color::gray), {21, 2}, white.data());
  EXPECT_EQ(reference(box_filter(x, {{2, 1}}), picture).image(), picture);
}

TEST(Reference, TensorsBroadcastAndMayBeEmpty) {
  EXPECT_THAT(reference(x - scalars({1, 2}), Tensor::of(DType::f32, {2, 2}, {1, 2, 3, 4})).tensor().numbers(),
              ElementsAre(0, 0, 2, 2));
  const Tensor none(DType::f32, {0, 3});
  EXPECT_EQ(reference(sqrt(x * 2), none).type(), none.type());
  EXPECT_THAT(reference(reduce_sum(x), none).tensor().numbers(), ElementsAre(0));
}

TEST(Reference, ATensorOfRowsAndColumnsServesAsAPicture) {
  const Image picture = noise(PixelFormat::of(Color::bgr, DType::f32), {7, 5});
  for (const Value& output : {x - gaussian_blur(x, {3}), split(x)["2"], convert_color(x, Color::gray), rotate(x, 90),
                              concat({flip(x), x}, 0), to_tensor(x, {.color = Color::rgb})})
    EXPECT_EQ(reference(output, picture.tensor()), reference(output, picture));

  const Value ramp = constant(Tensor::of(DType::f32, {1, 2}, {0.25, 1}));
  const cv::Mat pixels(1, 2, CV_8UC3, cv::Scalar(4, 8, 12));
  EXPECT_THAT(reference(blend(x, 0.0, ramp), as_image(pixels)).image().tensor().numbers(),
              ElementsAre(1, 2, 3, 4, 8, 12));
  EXPECT_THAT(error_of([] { reference(erode(x), Tensor::of(DType::f32, {1, 3, 8, 8}, {0})); }), HasSubstr("HxWxC"));
  EXPECT_THAT(error_of([] { reference(erode(x), Tensor(DType::f32, {0, 3})); }), HasSubstr("one pixel"));
}

TEST(Reference, BoxesOfI32DoNotOverflow) {
  const Tensor large = Tensor::of(DType::i32, {2, 2}, {2'000'000'001});
  EXPECT_EQ(reference(box_filter(x, {3}), large).image().tensor(), large);
}

TEST(Reference, MistakesNameTheirCure) {
  const Value bytes = input("bytes", Type::image(PixelFormat::of(Color::bgr)));
  EXPECT_THAT(error_of([&] { add(bytes, cast(bytes, DType::f32)); }), HasSubstr("cast one"));
  EXPECT_THAT(error_of([&] { gaussian_blur(bytes, {4}); }), HasSubstr("use 3 or 5"));
  EXPECT_THAT(error_of([&] { add(bytes, scalars({1, 2})); }), HasSubstr("3 channels"));
  EXPECT_THAT(error_of([&] { histogram(bytes, {.low = 1e8, .high = 1e8 + 1}); }), HasSubstr("under 'high'"));
  EXPECT_THAT(error_of([&] { equalize_hist(bytes); }), HasSubstr("convert_color"));
}

}  // namespace
}  // namespace skerry::test
