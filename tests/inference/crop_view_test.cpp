// A model's answers on crops come back to the frame, or stay in the pixels of a picture that says that it was moved.
#include "core/node.hpp"
#include "ops/geometry_probe.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/ops/time.hpp"
#include "skerry/pipeline.hpp"
#include "spots.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const Points in_frame{{spot(0, 0), spot(1, 0)}};
const Points in_mirrored_crops{{{7.5F, 3.5F}, {2.5F, 1.5F}}};

/// Runs the model on what `between` makes of the crops.
Points points_through(const std::function<Value(const Value&)>& between, int frames = 1, Size size = {10, 10}) {
  const auto build = [&](const Value& frame) {
    return to_points(infer(spot_finder(size), between(crop_each(frame, spot_regions(frame)))));
  };
  return points_of(build, spot_frames(frames));
}

Points points_through(const char* op) {
  return points_through([&](Value crops) { return step(op, {crops}); });
}

/// A kernel on BGR pictures whose output at x, y is the input at `source(x, y)`, or 0 outside.
auto gather(std::pair<int, int> (*source)(int x, int y, const Operation&, Size)) {
  return [source](const Operation& operation, Call& call) {
    const Image& in = call.inputs[0].image();
    const Image& out = call.outputs[0].image();
    for (int y = 0; y < out.height(); ++y) {
      for (int x = 0; x < out.width(); ++x) {
        const auto [u, v] = source(x, y, operation, in.size());
        const bool inside = u >= 0 && u < in.width() && v >= 0 && v < in.height();
        for (int c = 0; c < 3; ++c) out.row(y)[(3 * x) + c] = inside ? in.row(v)[(3 * u) + c] : 0;
      }
    }
  };
}

const auto mirror = gather([](int x, int y, const Operation&, Size in) { return std::pair(in.width - 1 - x, y); });
const auto copy = gather([](int x, int y, const Operation&, Size) { return std::pair(x, y); });

void stretch_contrast(const Operation& /*operation*/, Call& call) {
  std::vector<double> pixels = call.inputs[0].image().tensor().numbers();
  const auto [low, high] = std::ranges::minmax(pixels);
  for (double& pixel : pixels) pixel = 255 * (pixel - low) / std::max(high - low, 1.0);
  const Tensor out = call.outputs[0].image().tensor();
  Tensor::of(out.dtype(), out.shape(), pixels).copy_to(out);
}

/// Its map depends on a parameter and on the size of each crop.
Op left_margin() {
  return {
      .name = "left_margin",
      .params = {{.name = "pixels", .kind = ParamKind::integer}},
      .infer =
          [](const Operation& operation) {
            const auto [width, height] = operation.inputs[0].size();
            return Type::image({}, {width == any_size ? any_size : width + operation.params.integer("pixels"), height});
          },
      .geometry = Geometry::moved,
      .to_input =
          [](const Operation& operation) {
            const double width = operation.inputs[0].size().width;
            return Transform{{operation.output.size().width / width, 0, -operation.params.number("pixels") / width, 0,
                              1, 0, 0, 0, 1}};
          },
  };
}

const bool defined =
    define_plugin_op({.name = "stated_mirror",
                      .geometry = Geometry::moved,
                      .to_input = [](const Operation&) { return Transform{{-1, 0, 1, 0, 1, 0, 0, 0, 1}}; }},
                     mirror) &&
    define_plugin_op(left_margin(), gather([](int x, int y, const Operation& operation, Size) {
                       return std::pair(x - operation.params.integer("pixels"), y);
                     })) &&
    define_plugin_op({.name = "mapless_mirror", .geometry = Geometry::moved}, mirror) &&
    define_plugin_op({.name = "unstated_mirror"}, mirror) &&
    define_plugin_op({.name = "unstated_shift"},
                     gather([](int x, int y, const Operation&, Size) { return std::pair(x, y - 6); })) &&
    define_plugin_op({.name = "unstated_zoom"}, gather([](int x, int y, const Operation&, Size in) {
                       return std::pair((in.width / 8) + (x * 3 / 4), (in.height / 8) + (y * 3 / 4));
                     })) &&
    define_plugin_op({.name = "unstated_copy"}, copy) &&
    define_plugin_op({.name = "unstated_stretch"}, stretch_contrast) &&
    define_plugin_op({.name = "unstated_picky"}, [](const Operation& operation, Call& call) {
      if (call.inputs[0].image().width() != 10) throw Error("too wide for me");
      copy(operation, call);
    });

TEST(CropView, FollowsPickedAndDelayedCrops) {
  EXPECT_EQ(points_through([](Value crops) { return pick(crops, 1); }), (Points{{spot(1, 0)}}));
  EXPECT_EQ(points_through([](Value crops) { return hold(every(pick(crops, 1), 2)); }, 3),
            (Points{{spot(1, 0)}, {spot(1, 0)}, {spot(1, 2)}}));
  EXPECT_EQ(points_through([](Value crops) { return median_blur(previous(crops), {.size = 1}); }, 3),
            (Points{in_frame[0], in_frame[0], {spot(0, 1), spot(1, 1)}}));
}

TEST(CropView, FollowsAChoiceBetweenACropAndTheFrame) {
  const Model model = model_giving({10, 10}, {{"out", floats({1, 2}, {5, 5})}});
  const auto build = [&](Value frame) {
    return to_points(infer(model, coalesce({every(pick(crop_each(frame, spot_regions(frame)), 1), 2), frame})));
  };
  EXPECT_EQ(points_of(build, spot_frames(2)), (Points{{{65, 45}}, {{50, 40}}}));
}

TEST(CropView, DoesNotRunTheModelASecondTime) {
  std::atomic<int> runs = 0;
  const Value frame = input("frame");
  const Value raw = infer(spot_finder({10, 10}, &runs), hold(pick(crop_each(frame, spot_regions(frame)), 1)));
  const Pipeline pipeline = compile({{frame}, {raw, to_points(raw), to_points(hold(raw))}}, {.backends = {"opencv"}});
  const Result result = pipeline({spot_frames(1)[0]});
  EXPECT_THAT(numbers_of(result.outputs()[2].region().points), near({spot(1, 0).x, spot(1, 0).y}));
  EXPECT_EQ(runs, 1);
}

TEST(CropView, ComesBackThroughAPluginsMap) {
  EXPECT_EQ(points_through("stated_mirror"), in_frame);
  const auto both = [](Value crops) { return step("left_margin", {step("stated_mirror", {crops})}, {{"pixels", 6}}); };
  EXPECT_EQ(points_through(both, 1, {16, 10}), in_frame);
  EXPECT_EQ(points_through([&](Value crops) { return pick(both(previous(crops)), 1); }, 2, {16, 10}),
            (Points{{spot(1, 0)}, {spot(1, 0)}}));
}

TEST(CropView, BringsBoxesBackThroughAPluginsMap) {
  const Model model = model_giving({10, 10}, {{"out", floats({1, 6}, {1, 2, 4, 8, 0.9, 0})}});
  const Data found = run_on(coordinates({100, 100}), [&](Value frame) {
    return detect(model, step("stated_mirror", {crop_each(frame, regions_of({60, 40, 80, 50}))}), {.decoder = "boxes"});
  });
  EXPECT_THAT(found.regions(), testing::ElementsAre(is_found({72, 42, 78, 48}, 0.9F)));
}

TEST(CropView, StaysInAPictureThatWasMovedWithoutAMap) {
  EXPECT_EQ(points_through("flip"), in_mirrored_crops);
  EXPECT_EQ(points_through("mapless_mirror"), in_mirrored_crops);
  EXPECT_EQ(points_through([](Value crops) { return flip(step("unstated_picky", {crops})); }), in_mirrored_crops);
}

TEST(CropView, TriesAnOpThatStatesNoGeometry) {
  EXPECT_EQ(points_through("unstated_copy"), in_frame);
  EXPECT_EQ(points_through("unstated_stretch"), in_frame);
  for (const char* op : {"unstated_mirror", "unstated_shift", "unstated_zoom"})
    EXPECT_THAT(error_of([&] { points_through(op); }),
                AllOf(HasSubstr(op), HasSubstr("and moves pixels"), HasSubstr("`to_input`")));
  EXPECT_THAT(error_of([] { points_through("unstated_picky"); }),
              AllOf(HasSubstr("may move pixels"), HasSubstr("too wide")));
}

TEST(CropView, TheProbeTellsEveryFlipAndQuarterTurnFromEveryFilter) {
  const Value picture = input("picture", Type::image({}));
  const auto probed = [](const Value& value) { return probe_geometry(primitive(value).node()).geometry; };
  for (const char* direction : {"horizontal", "vertical", "both"})
    EXPECT_EQ(probed(flip(picture, direction)), Geometry::moved) << direction;
  for (const double turn : {-1, 1}) {
    const Value matrix =
        constant(Tensor::of(DType::f64, {2, 3}, {0, turn, 48 - (48 * turn), -turn, 0, 48 + (48 * turn)}));
    EXPECT_EQ(probed(warp_affine(input("square", Type::image({}, {96, 96})), matrix)), Geometry::moved) << turn;
  }
  EXPECT_EQ(probed(transpose(picture)), Geometry::moved);
  EXPECT_EQ(probed(pad(picture, {.bottom = 12})), Geometry::moved);

  for (const int size : {3, 9, 21})
    for (const Value& filtered : {gaussian_blur(picture, {.size = size}), box_filter(picture, {.size = size}),
                                  median_blur(picture, {.size = size}), erode(picture, {.size = size}),
                                  dilate(picture, {.size = size}), sobel(picture, {.dx = 1, .size = size}),
                                  laplacian(picture, {.size = size}), resize(picture, {size, size}, {"area"})})
      EXPECT_EQ(probed(filtered), Geometry::kept) << filtered.node().operation.op->name << " " << size;
}

TEST(CropView, AsksNothingOfAnOpOnTheWholeFrame) {
  const auto build = [](Value frame) {
    return to_points(infer(spot_finder({100, 80}), step("unstated_mirror", {frame})));
  };
  EXPECT_EQ(points_of(build), (Points{{{100 - spot(1, 0).x, spot(1, 0).y}}}));
}

TEST(CropView, AMapNeedsTheGeometryMoved) {
  Op op = left_margin();
  op.geometry = Geometry::kept;
  EXPECT_THAT(error_of([&] { define_op(op); }), HasSubstr("must be `moved`"));
}

}
}
