#include "skerry/ops/drawing.hpp"

#include <cmath>

#include "helpers.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;

const cv::Vec3b black(0, 0, 0);
const cv::Vec3b red(0, 0, 255);
const DrawOptions red_pen{.labels = false, .color = Rgb{255, 0, 0}, .thickness = 2};

cv::Mat3b drawn(const Data& regions, const DrawOptions& options = red_pen, const Image& picture = flat({100, 100})) {
  return as_mat(run_on(picture, regions, [&](Value a, Value b) { return draw(a, b, options); }).image());
}

/// The bounds of the pixels that differ from `before`, or from black.
cv::Rect changed(const cv::Mat& after, const cv::Mat& before = {}) {
  cv::Mat any;
  cv::transform(before.empty() ? after : cv::Mat(after != before), any, cv::Matx13f(1, 1, 1));
  return cv::boundingRect(any);
}

/// A square on its corner, round 50, 50.
const Region diamond{.map = {{30, -30, 50, 30, 30, 20, 0, 0, 1}}};

TEST(Draw, OutlinesABoxOnACopy) {
  const Image picture = flat({100, 100});
  const cv::Mat3b out = drawn(std::vector{Region::of({10, 20, 50, 80})}, red_pen, picture);
  EXPECT_EQ(changed(out), cv::Rect(10, 20, 40, 60));
  EXPECT_EQ(out(50, 11), red);
  EXPECT_EQ(out(50, 12), black);
  EXPECT_EQ(picture, flat({100, 100}));
}

TEST(Draw, OutlinesATurnedBoxAndNotItsBounds) {
  const cv::Mat3b out = drawn(diamond);
  EXPECT_EQ(out(35, 64), red);
  EXPECT_EQ(out(20, 20), black);
}

TEST(Draw, ShowsOnlyThePointsThatWereSeen) {
  Region region = Region::of({0, 0, 100, 100});
  region.points = {{20.5F, 30.5F}, {60.5F, 30.5F}, {60.5F, 80.5F}};
  region.point_scores = {1, 1, 0.1F};
  DrawOptions options = red_pen;
  options.boxes = false;
  EXPECT_EQ(drawn(region, options)(30, 20), red);
  EXPECT_EQ(drawn(region, options)(30, 40), black);
  options.links = {{0, 1}, {1, 2}, {0, 9}};
  EXPECT_EQ(drawn(region, options)(30, 40), red);
  EXPECT_LT(changed(drawn(region, options)).br().y, 40);
}

TEST(Draw, TintsByMasks) {
  Region region = Region::of({20, 20, 60, 60});
  region.mask = as_image(cv::Mat1b({1, 2}, {255, 0}));
  const cv::Mat3b out = drawn(region);
  EXPECT_EQ(out(40, 25), cv::Vec3b(0, 0, 115));
  EXPECT_EQ(out(40, 55), black);
  EXPECT_EQ(drawn(flat({100, 100}, CV_32F, 1))(5, 5), cv::Vec3b(0, 0, 115));
}

TEST(Draw, KeepsCaptionsInsideThePicture) {
  Region region = Region::of({90, 0, 100, 10});
  region.label = "café au lait";
  const cv::Rect caption = changed(drawn(region, {.boxes = false}));
  EXPECT_EQ(caption.y, 0);
  EXPECT_EQ(caption.br().x, 100);
  EXPECT_GT(caption.width, 40);
}

TEST(Draw, WritesTextAtItsRegionOrInTheCorner) {
  const Value regions = input("regions");
  const Value text = input("text");
  const Value frame = input("frame");
  const Pipeline pipeline = compile({{frame, regions, text}, {draw(frame, regions, {.text = text, .boxes = false})}});
  const auto written = [&](const Data& classes) {
    const std::vector two{Region::of({10, 50, 20, 60}), Region::of({100, 150, 110, 160})};
    return changed(as_mat(pipeline({flat({200, 200}), two, classes}).outputs()[0].image()));
  };
  const Data happy = Classes{{1, 0.9F, "happy"}};
  EXPECT_EQ(written(List{Data(), happy}).x, 100);
  EXPECT_EQ(written(happy).x, 0);
  EXPECT_THAT(error_of([&] { written(List{happy}); }), HasSubstr("1 entries for 2 regions"));
}

TEST(Draw, GivesEightBitColourForAnyPicture) {
  for (const Image& picture : {flat({9, 9}, CV_8U, 100), flat({9, 9}, CV_16UC3, 25700), flat({9, 9}, CV_8UC4, 100)})
    EXPECT_EQ(as_image(drawn(List{}, {}, picture)), flat({9, 9}, CV_8UC3, 100));
  EXPECT_EQ(drawn(List{}, {}, noise(PixelFormat::of(Color::nv12), {5, 3})).size(), cv::Size(5, 3));
  EXPECT_EQ(drawn(Region::of({0, 0, 9, 9}), red_pen, noise(PixelFormat::of(Color::rgb), {9, 9}))(0, 0),
            cv::Vec3b(255, 0, 0));
}

TEST(Drawing, TakesAnyCoordinatesOnAnySize) {
  List regions{Data()};
  for (const float far : {NAN, INFINITY, 1e30F, -1e9F, 0.0F, 0.01F}) {
    for (Region region :
         {Region::of({-far, -far, far, far}), Region{.map = {{far, -far, 1, far, far, -far, 0, 0, 1}}}}) {
      region.points = {{far, 0}, {1, 1}, {-far, far}};
      region.mask = flat({2, 2}, CV_8U, 255);
      region.score = far;
      region.id = -5;
      regions.emplace_back(region);
    }
  }
  for (const Size size : {Size{1, 1}, Size{50, 1}, Size{31, 17}}) {
    const Data out = run_on(flat(size), regions, [](Value picture, Value all) {
      return draw_lines(draw(pixelate_regions(blur_regions(picture, all), all), all, {.links = {{0, 1}, {0, 2}}}), all);
    });
    EXPECT_EQ(out.image().size(), size);
  }
}

TEST(DrawLines, TakesSegmentsOrAPath) {
  const auto lines = [](const Shape& shape, bool closed) {
    const Tensor numbers = Tensor::of(DType::f32, shape, {10, 10, 90, 10, 90, 90, 10, 90});
    const cv::Mat3b out = as_mat(run_on(flat({100, 100}), numbers, [&](Value a, Value b) {
                                   return draw_lines(a, b, {.closed = closed, .color = Rgb{255, 0, 0}, .thickness = 3});
                                 }).image());
    return std::array{out(10, 50) == red, out(50, 90) == red, out(90, 50) == red, out(50, 10) == red};
  };
  EXPECT_EQ(lines({2, 4}, false), (std::array{true, false, true, false}));
  EXPECT_EQ(lines({4, 2}, false), (std::array{true, true, true, false}));
  EXPECT_EQ(lines({4, 2}, true), (std::array{true, true, true, true}));
}

TEST(Hiding, LeavesNoDetailInsideAndChangesNothingOutside) {
  const Image picture = noise({}, {100, 100});
  for (const auto hide : {blur_regions, pixelate_regions}) {
    const auto hidden = [&](const Region& region) -> cv::Mat3b {
      return as_mat(run_on(picture, region, [&](Value a, Value b) { return hide(a, b, 4); }).image());
    };
    const cv::Mat3b out = hidden(Region::of({-10, 20.5F, 49.5F, 80}));
    EXPECT_EQ(changed(out, as_mat(picture)), cv::Rect(0, 20, 50, 60));
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(out(cv::Rect(0, 20, 50, 60)), mean, deviation);
    EXPECT_LT(deviation[0], 10) << "the noise has 74";

    const cv::Mat3b turned = hidden(diamond);
    EXPECT_EQ(turned(22, 22), cv::Mat3b(as_mat(picture))(22, 22));
    EXPECT_NE(turned(50, 50), cv::Mat3b(as_mat(picture))(50, 50));
  }
}

}
}
