// A frame with wide pixels must give what the same scene gives in square ones, but for the scale of x.
#include <set>

#include "helpers.hpp"
#include "skerry/expr.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using Build = std::function<Value(const Value&)>;

/// White in this part of the screen, and else black. Its pixels are `aspect` of the screen's wide.
Image scene(Size screen, const Box& white, int aspect) {
  const Image image({}, {screen.width / aspect, screen.height});
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const Point at{static_cast<float>(x * aspect), static_cast<float>(y)};
      const bool inside = at.x >= white.x1 && at.x < white.x2 && at.y >= white.y1 && at.y < white.y2;
      std::fill_n(image.row(y) + (3 * static_cast<std::ptrdiff_t>(x)), 3, inside ? 255 : 0);
    }
  }
  return image.with_pixel_aspect(aspect);
}

Image squeezed() { return scene({128, 64}, {48, 16, 80, 48}, 2); }

Size bright_size(const Tensor& tensor) {
  const std::vector<double> numbers = tensor.numbers();
  const auto width = static_cast<std::size_t>(tensor.shape()[3]);
  std::set<std::size_t> columns;
  std::set<std::size_t> rows;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] < 128) continue;
    columns.insert(i % width);
    rows.insert(i / width);
  }
  return {static_cast<int>(columns.size()), static_cast<int>(rows.size())};
}

TEST(PixelAspect, ASquareReachesTheModelAsASquareOnEachBackend) {
  const Value frame = input("frame");
  const Value regions = regions_of({16, 8, 48, 56});
  const auto tensor = [](const Value& picture, Params params) {
    return step("to_tensor", {picture}, params.set("color", "gray"));
  };
  const Params letterbox{{"size", Size{64, 64}}, {"fit", "letterbox"}};
  const std::vector<std::pair<Value, int>> sides{
      {tensor(frame, letterbox), 16},
      {tensor(frame, {{"size", Size{32, 32}}, {"fit", "center_crop"}}), 16},
      {tensor(frame, {{"height", 32}}), 16},
      {tensor(frame, {{"max_side", 64}}), 16},
      {tensor(step("rotate", {frame}, {{"degrees", 90}}), letterbox), 16},
      {tensor(step("resize", {frame}, {{"size", Size{96, 32}}}), letterbox), 16},
      {tensor(step("crop", {frame}, {{"x", 16}, {"size", Size{32, 64}}}), letterbox), 32},
      {step("pick", {tensor(crop_each(frame, regions), letterbox)}), 32},
      {step("pick", {tensor(crop_each(frame, regions), {{"height", 48}})}), 32},
  };
  Graph graph{{frame}};
  for (const auto& [value, side] : sides) graph.outputs.push_back(value);
  for (const char* backend : {"halide", "opencv"}) {
    const Result result = compile(graph, {.backends = {backend, "opencv"}})({squeezed()});
    for (std::size_t i = 0; i < sides.size(); ++i)
      EXPECT_EQ(bright_size(result.outputs()[i].tensor()), (Size{sides[i].second, sides[i].second})) << backend << i;
  }
}

TEST(PixelAspect, MayChangeFromFrameToFrame) {
  const Value frame = input("frame");
  const Pipeline pipeline =
      compile({{frame}, {to_tensor(frame, {.size = Size{64, 64}, .color = Color::gray, .fit = "letterbox"})}},
              {.backends = {"opencv"}});
  for (const int aspect : {2, 1, 2})
    EXPECT_EQ(bright_size(pipeline({squeezed().with_pixel_aspect(aspect)}).outputs()[0].tensor()),
              (Size{16, 32 / aspect}));
}

TEST(PixelAspect, LeavesASizeThatThePlanHasFixed) {
  const Data tensor = run_on(squeezed(), [](const Value& frame) {
    return to_tensor(step("resize", {frame}, {{"size", Size{32, 32}}}), {.color = Color::gray, .max_side = 64});
  });
  EXPECT_EQ(tensor.tensor().shape(), (Shape{1, 1, 32, 32}));
  EXPECT_EQ(bright_size(tensor.tensor()), (Size{8, 16}));
}

TEST(PixelAspect, APictureKeepsItsShapeOnTheScreen) {
  const auto aspect_after = [](const std::string& op, const Params& params, const Image& image = squeezed()) {
    return run_on(image, [&](const Value& frame) { return step(op, {frame}, params); }).image().pixel_aspect();
  };
  EXPECT_EQ(aspect_after("resize", {{"scale", 0.5}}), 2);
  EXPECT_EQ(aspect_after("resize", {{"size", Size{32, 64}}}), 4);
  EXPECT_EQ(aspect_after("resize", {{"size", Size{641, 320}}}), 1);
  EXPECT_EQ(aspect_after("resize", {{"size", Size{32, 64}}}, squeezed().with_pixel_aspect(1)), 1);
  EXPECT_EQ(aspect_after("rotate", {{"degrees", 90}}), 0.5);
  EXPECT_EQ(aspect_after("pad", {{"left", 5}}), 2);
  EXPECT_EQ(aspect_after("convert_color", {{"to", "gray"}}), 2);
  EXPECT_EQ(run_on(squeezed(), [](const Value& frame) { return expr("frame[::2]", {{"frame", frame}}); })
                .image()
                .pixel_aspect(),
            1);
}

TEST(PixelAspect, RegionsAreSquareAndTurnOnTheScreen) {
  const Model model =
      model_giving({10, 10}, {{"out", floats({1, 6}, {3, 3, 7, 4.5, 4, 7})}}, {.input = {{"preset", "ultralytics"}}});
  const std::vector<Build> builds{
      [](const Value& found) { return found; },
      [](const Value& found) { return align(found, {.scale = 1.5, .square = true, .level = {{0, 1}}}); },
      [](const Value& found) { return around(found, {.through = 1}); },
      [](const Value& found) { return step("enclose", {found}, {{"level", std::vector<double>{0, 1}}}); },
      [](const Value& found) { return align_to_template(found, {{1, 1}, {5, 1}, {3, 5}}, {6, 6}); },
      [](const Value& found) { return step("min_area_rect", {found}); },
      [](const Value& found) { return step("grow_regions", {found}, {{"pixels", 3}}); },
  };
  for (const Build& build : builds) {
    const auto on_screen = [&](int aspect) {
      const Region region = run_on(scene({128, 64}, {}, aspect), [&](const Value& frame) {
                              return build(to_points(infer(model, frame), {}));
                            }).regions()[0];
      std::vector<Point> points = region.points;
      for (const Point corner : region.corners()) points.push_back(corner);
      for (Point& point : points) point.x *= static_cast<float>(aspect);
      return numbers_of(points);
    };
    EXPECT_THAT(on_screen(2), near(on_screen(1))) << &build - builds.data();
  }
}

TEST(PixelAspect, ARegionsTurnChangesNeitherItsDepthsNorItsUprightBox) {
  const Model model = model_giving({8, 8}, {{"out", floats({1, 3}, {4, 4, 2})}});
  const Value frame = input("frame");
  // The same square on the screen, with its own width across it and down it.
  const Value level = step("tiles", {frame}, {{"size", Size{32, 64}}, {"overlap", 0}, {"whole", false}});
  const Value turned = step("turn_regions", {level}, {{"degrees", 90}});
  const auto points = [&](const Value& regions) {
    return step("to_points", {infer_each(model, frame, regions)}, {{"values", 3}});
  };
  const Result result = compile({{frame}, {points(level), points(turned), nms({level, turned}, 0.9, false, {}, true)}},
                                {.backends = {"opencv"}})({squeezed()});
  EXPECT_THAT(result.outputs()[0].regions().at(0).point_depths, near({8}));
  EXPECT_THAT(result.outputs()[1].regions().at(0).point_depths, near({8}));
  EXPECT_EQ(result.outputs()[2].regions().size(), 2);
}

TEST(PixelAspect, PointsComeBackInTheStoredFrame) {
  const Model model =
      model_giving({64, 64}, {{"out", floats({1, 2}, {24, 24})}}, {.input = {{"preset", "ultralytics"}}});
  const Data found = run_on(squeezed(), [&](const Value& frame) { return to_points(infer(model, frame), {}); });
  EXPECT_THAT(found.regions().at(0).points, ElementsAre(Point{24, 16}));
}

}
}
