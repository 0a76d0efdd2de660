// Large structuring elements and many iterations.
#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "skerry/opencv.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/reductions.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

const Value x = input("x");

Data on_opencv(const Value& output, const Image& picture) {
  return compile({{x}, {output}}, {.backends = {"opencv"}})({picture})[output];
}

TEST(Morphology, ManyIterationsRunOnOpenCvEvenIfPinned) {
  const Value closed = morphology_ex(x, "close", {15, "ellipse", 255});
  const std::array types{Type::image(PixelFormat::of(Color::bgr))};
  for (const Value& output : {closed, closed.on("halide"), dilate(x, {.size = 1023, .iterations = 255})})
    EXPECT_THAT(compile({{x}, {output}}).explain(types), testing::HasSubstr("so many iterations"));
}

TEST(Morphology, LargeElementsAndLoopsEqualOpenCvsCall) {
  const Image picture = noise(PixelFormat::plain(2, DType::i16), {211, 157});
  for (const auto& [width, height, iterations] : {std::tuple{16, 21, 1}, {65, 30, 1}, {15, 15, 8}, {2, 3, 40}}) {
    const cv::Mat element = cv::getStructuringElement(cv::MORPH_ELLIPSE, {width, height});
    const MorphologyOptions options{{width, height}, "ellipse", iterations};
    cv::Mat wanted;
    cv::erode(as_mat(picture), wanted, element, {-1, -1}, iterations);
    EXPECT_EQ(max_difference(on_opencv(erode(x, options), picture), as_image(wanted)), 0) << width;
    cv::dilate(as_mat(picture), wanted, element, {-1, -1}, iterations);
    EXPECT_EQ(max_difference(on_opencv(dilate(x, options), picture), as_image(wanted)), 0) << width;
  }
}

TEST(Morphology, TheLargestEllipseEndsOnceItHasFilledThePicture) {
  const Image picture = noise(PixelFormat::of(Color::bgr), {320, 240});
  EXPECT_EQ(on_opencv(reduce_min(dilate(x, {1023, "ellipse", 255})), picture), on_opencv(reduce_max(x), picture));
}

}  // namespace
}  // namespace skerry::test
