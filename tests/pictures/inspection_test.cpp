#include "skerry/ops/inspection.hpp"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "helpers.hpp"
#include "skerry/opencv.hpp"

namespace skerry::test {
namespace {

const Image gray = noise(PixelFormat::of(Color::gray), {64, 48});

TEST(Clahe, IsOpenCvsAndLeavesGrayWithoutColour) {
  cv::Mat wanted;
  cv::createCLAHE(2, {4, 2})->apply(as_mat(gray), wanted);
  const auto equalised = [](Value in) { return clahe(in, {.clip_limit = 2, .tiles = {4, 2}}); };
  EXPECT_EQ(run_on(gray, equalised).image(), as_image(wanted));

  cv::Mat dull;
  cv::cvtColor((as_mat(gray) / 8) + 100, dull, cv::COLOR_GRAY2BGR);
  std::vector<cv::Mat> channels;
  cv::split(as_mat(run_on(as_image(dull), equalised).image()), channels);
  EXPECT_LE(cv::norm(channels[0], channels[2], cv::NORM_INF), 2);
  EXPECT_GT(cv::norm(channels[1], cv::NORM_INF), 150);
  EXPECT_EQ(run_on(picture({1, 1}, {9}), equalised).image().size(), (Size{1, 1}));
}

TEST(AdaptiveThreshold, FindsMarksOnBrightAndOnDark) {
  const Image marks = picture({10, 1}, {50, 30, 50, 70, 90, 110, 130, 150, 130, 150});
  const auto dark = [](Value in) { return adaptive_threshold(in, {.size = 3, .offset = 10, .type = "binary_inv"}); };
  EXPECT_THAT(numbers_in(run_on(marks, dark)), ElementsAre(0, 255, 0, 0, 0, 0, 0, 0, 255, 0));
  EXPECT_THAT(error_on(marks, [](Value in) { return adaptive_threshold(in, {.size = 4}); }), HasSubstr("odd"));
}

TEST(DistanceTransform, MeasuresByEachMetric) {
  std::vector<double> mask(20, 255);
  const auto farthest = [&](const char* metric) {
    return numbers_in(run_on(picture({5, 4}, mask), [&](Value in) { return distance_transform(in, metric); })).back();
  };
  EXPECT_EQ(farthest("l2"), INFINITY);
  mask[0] = 0;
  EXPECT_EQ(farthest("l2"), 5);
  EXPECT_EQ(farthest("l1"), 7);
  EXPECT_EQ(farthest("chessboard"), 4);
}

TEST(Undistort, SamplesWhereTheLensPutEachRay) {
  // Each pixel holds its own column, so the result tells where it was read.
  const auto source_column = [](int side, const UndistortOptions& options, int x, int y) {
    cv::Mat1f columns(side, side);
    for (int column = 0; column < side; ++column) columns.col(column) = column;
    return run_on(as_image(columns), [&](Value in) { return undistort(in, options); }).image().row<float>(y)[x];
  };
  UndistortOptions lens{.camera = {100, 100, 50, 50}, .distortion = {-0.4, 0.2, 0.01, 0.02}};
  // The ray is 0.3, 0.4: x * (1 - 0.4 * 0.25 + 0.2 * 0.0625) + 2 * 0.01 * 0.12 + 0.02 * (0.25 + 0.18).
  EXPECT_NEAR(source_column(100, lens, 80, 90), 78.475, 0.02);
  lens.size = Size{100, 100};
  EXPECT_NEAR(source_column(300, lens, 241, 271), (78.475 * 3) + 1, 0.02);
  const UndistortOptions fisheye{.camera = {100, 100, 50, 50}, .distortion = {0.1, 0, 0, 0}, .fisheye = true};
  const double angle = std::atan(0.5);
  EXPECT_NEAR(source_column(100, fisheye, 80, 90), 50 + (60 * angle * (1 + (0.1 * angle * angle))), 0.02);
  EXPECT_NEAR(source_column(100, {.camera = lens.camera, .distortion = {0, 0, 0, 0}, .zoom = 2}, 80, 90), 65, 0.02);
  EXPECT_THAT(error_on(gray, [&](Value in) { return undistort(in, lens); }), HasSubstr("another aspect ratio"));
}

TEST(Template, IsFoundOnceAtEachPlace) {
  cv::Mat scene;
  cv::GaussianBlur(as_mat(gray), scene, {3, 3}, 0);
  const Image pattern = as_image(scene(cv::Rect(40, 30, 12, 10)).clone());
  as_mat(pattern).copyTo(scene(cv::Rect(3, 5, 12, 10)));
  scene.at<uchar>(8, 8) += 30;
  cv::cvtColor(scene, scene, cv::COLOR_GRAY2BGR);

  const auto find = [](Value in, Value what) { return find_template(in, what, {.score = 0.7}); };
  const std::vector<Region> found = run_on(as_image(scene), pattern, find).regions();
  ASSERT_EQ(found.size(), 2U);
  expect_near(found[0].box(), {40, 30, 52, 40});
  expect_near(found[1].box(), {3, 5, 15, 15});
  const Image scores =
      run_on(as_image(scene), pattern, [](Value in, Value what) { return match_template(in, what, "sqdiff"); }).image();
  EXPECT_EQ(scores.size(), (Size{53, 39}));
  EXPECT_NEAR(scores.row<float>(5)[3], 900, 2);
  EXPECT_THAT(error_of([&] { run_on(pattern, gray, find); }), HasSubstr("larger than the image"));
  EXPECT_THAT(error_of([&] { run_on(gray, picture({4, 4}, {9}), find); }), HasSubstr("of one colour"));
}

}
}
