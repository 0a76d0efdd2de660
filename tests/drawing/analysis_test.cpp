#include "skerry/ops/analysis.hpp"

#include "helpers.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;

const PixelFormat gray = PixelFormat::of(Color::gray);

TEST(Analysis, EqualsOpenCvAtEverySize) {
  using Reference = std::function<void(const cv::Mat&, cv::Mat&)>;
  const std::vector<std::pair<std::function<Value(Value)>, Reference>> cases{
      {[](Value in) { return canny(in, {300, 900, 5, true}); },
       [](auto& in, auto& out) { cv::Canny(in, out, 300, 900, 5, true); }},
      {[](Value in) { return bilateral_filter(in, {5, 30, 2}); },
       [](auto& in, auto& out) { cv::bilateralFilter(in, out, 5, 30, 2); }},
      {[](Value in) { return integral(in); }, [](auto& in, auto& out) { cv::integral(in, out); }},
      {[](Value in) { return integral(in, DType::f64); }, [](auto& in, auto& out) { cv::integral(in, out, CV_64F); }},
      {pyr_down, [](auto& in, auto& out) { cv::pyrDown(in, out); }},
      {pyr_up, [](auto& in, auto& out) { cv::pyrUp(in, out); }},
  };
  for (const auto& [build, reference] : cases) {
    for (const Image& image : {noise(gray, {1, 1}), noise({}, {11, 1}), noise(gray, {33, 15}), noise({}, {40, 21})}) {
      cv::Mat expected;
      reference(as_mat(image), expected);
      EXPECT_EQ(as_tensor(as_mat(run_on(image, build).image())), as_tensor(expected)) << to_string(image.type());
    }
    EXPECT_NO_THROW(run_on(noise(PixelFormat::of(Color::i420), {5, 3}), build));
  }
}

TEST(Analysis, SaysWhatItCannotTake) {
  EXPECT_THAT(error_of([] { run_on(flat({4, 4}, CV_32F), [](Value in) { return canny(in); }); }), HasSubstr("cast"));
  EXPECT_THAT(error_of([] { run_on(flat({4, 4}, CV_32F, NAN), [](Value in) { return bilateral_filter(in); }); }),
              HasSubstr("NaN"));
}

/// A ring of 20x10 at 5, 5, and two pixels that touch at a corner.
Image shapes() {
  cv::Mat1b mask(30, 40, uchar{0});
  mask(cv::Rect(5, 5, 20, 10)) = 255;
  mask(cv::Rect(8, 8, 14, 4)) = 0;
  mask(0, 38) = mask(1, 39) = 1;
  return as_image(mask);
}

TEST(Analysis, ContoursAreRegionsLargestFirst) {
  const auto contours = [](const ContourOptions& options) {
    return run_on(shapes(), [&](Value in) { return find_contours(in, options); }).regions();
  };
  const std::vector<Region> outer = contours({});
  ASSERT_EQ(outer.size(), 2);
  EXPECT_EQ(outer[0].box(), (Box{5, 5, 25, 15}));
  EXPECT_THAT(outer[0].points,
              testing::UnorderedElementsAre(Point{5.5, 5.5}, Point{24.5, 5.5}, Point{24.5, 14.5}, Point{5.5, 14.5}));
  EXPECT_EQ(contours({.inner = true}).size(), 3);
  EXPECT_EQ(contours({.min_area = 10}).size(), 1);
}

TEST(Analysis, ComponentsAreNumberedOrGivenAsRegions) {
  for (const auto& [connectivity, count] : {std::pair{8, 2}, {4, 3}}) {
    const Data labels = run_on(shapes(), [by = connectivity](Value in) { return connected_components(in, by); });
    EXPECT_EQ(std::ranges::max(labels.image().tensor().numbers()), count);
  }
  const std::vector<Region> blobs = run_on(shapes(), [](Value in) { return find_components(in); }).regions();
  ASSERT_EQ(blobs.size(), 2);
  EXPECT_EQ(blobs[0].points, (std::vector<Point>{{15, 10}}));
  EXPECT_EQ(cv::countNonZero(as_mat(*blobs[0].mask)), 144);
  EXPECT_EQ(blobs[0].frame_size, (Size{40, 30}));
  EXPECT_EQ(blobs[1].box(), (Box{38, 0, 40, 2}));
}

Image square_at(int x, int y, Size size = {96, 64}) {
  cv::Mat1b picture(size.height, size.width, uchar{40});
  picture(cv::Rect(x, y, 20, 20)) = 250;
  return as_image(picture);
}

std::vector<Data> streamed(const std::vector<Data>& frames, const std::function<Value(Value)>& build) {
  const Value frame = input("frame");
  std::vector<Data> outputs;
  for (const Result& result : compile({{frame}, {build(frame)}}).stream(source_of(frames)))
    outputs.push_back(result.outputs()[0]);
  return outputs;
}

TEST(Motion, FlowFollowsCornersAndStartsAgainAtANewSize) {
  const std::vector<Data> moves = streamed(
      {square_at(20, 20), square_at(23, 22), square_at(20, 20, {64, 64}), flat({64, 64}, CV_8U), flat({64, 64}, CV_8U)},
      [](Value frame) { return optical_flow(frame, good_features_to_track(frame)); });
  for (const int frame : {0, 2, 4}) EXPECT_EQ(moves.at(frame).tensor().shape(), (Shape{0, 4}));
  ASSERT_EQ(moves[1].tensor().shape(), (Shape{4, 4}));
  const std::vector<double> rows = moves[1].tensor().numbers();
  for (std::size_t i = 0; i < rows.size(); i += 4) {
    EXPECT_EQ(std::abs(rows[i] - 30), 9.5);
    EXPECT_NEAR(rows[i + 2] - rows[i], 3, 0.1);
    EXPECT_NEAR(rows[i + 3] - rows[i + 1], 2, 0.1);
  }
}

TEST(Motion, BackgroundSubtractionFindsWhatIsNew) {
  std::vector<Data> frames(30, flat({96, 64}, CV_8U, 40));
  frames.emplace_back(square_at(30, 10));
  for (const char* method : {"mog2", "knn"}) {
    const std::vector<Data> found =
        streamed(frames, [&](Value frame) { return find_contours(subtract_background(frame, {.method = method})); });
    EXPECT_TRUE(found.at(29).list().empty()) << method;
    EXPECT_EQ(found.at(30).regions().at(0).box(), (Box{30, 10, 50, 30})) << method;
  }
}

}
}
