#include "spots.hpp"

#include <cmath>

#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

Point corner(int region, int t) {
  const auto shift = static_cast<float>(t);
  return region == 0 ? Point{10 + (3 * shift), 20} : Point{60, 40 + (5 * shift)};
}

const bool defined =
    define_plugin_op({.name = "spot_regions", .infer = [](const Operation&) { return Type::list(Type::region()); }},
                     [](const Operation&, Call& call) {
                       std::vector<Region> regions;
                       for (const int region : {0, 1}) {
                         const auto [x, y] = corner(region, static_cast<int>(call.frame));
                         regions.push_back(Region::of({x, y, x + 10, y + 10}));
                       }
                       call.outputs[0] = regions;
                     });

}

Point spot(int region, int t) {
  const auto [x, y] = corner(region, t);
  const auto shift = static_cast<float>(t);
  return region == 0 ? Point{x + 2.5F, y + 3.5F + shift} : Point{x + 7.5F - shift, y + 1.5F};
}

std::vector<Data> spot_frames(int count, int growth) {
  std::vector<Data> frames;
  for (int t = 0; t < count; ++t) {
    const Image frame({}, {100 + (t * growth), 80});
    std::fill_n(frame.row(0), frame.type().bytes(), 0);
    for (const int region : {0, 1}) {
      const auto [x, y] = spot(region, t);
      std::fill_n(frame.row(static_cast<int>(y)) + (3 * static_cast<std::ptrdiff_t>(x)), 3, 200 + region);
    }
    frames.emplace_back(frame);
  }
  return frames;
}

Value spot_regions(const Value& frame) { return step("spot_regions", {frame}); }

Model spot_finder(Size size, std::atomic<int>* runs) {
  const auto compute = [=](std::span<const Tensor> inputs) {
    if (runs) ++*runs;
    const std::vector<double> pixels = inputs[0].numbers();
    const auto [y, x] = std::div(static_cast<int>(std::ranges::max_element(pixels) - pixels.begin()), size.width);
    return std::vector{floats({1, 2}, {x + 0.5, y + 0.5})};
  };
  return stub_model({{{"image", floats({1, 3, size.height, size.width})}}, {{"point", floats({1, 2})}}, compute}, bgr);
}

Points points_of(const std::function<Value(const Value& frame)>& build, const std::vector<Data>& frames) {
  const Value frame = input("frame");
  const auto rounded = [](float number) { return std::round(number * 64) / 64; };
  Points points;
  for (const Result& result : compile({{frame}, {build(frame)}}, {.backends = {"opencv"}}).stream(source_of(frames))) {
    if (result.error) std::rethrow_exception(result.error);
    points.emplace_back();
    for (const Region& region : result.outputs()[0].regions())
      points.back().push_back({rounded(region.points.at(0).x), rounded(region.points.at(0).y)});
  }
  return points;
}

bool define_plugin_op(Op op, std::function<void(const Operation&, Call&)> kernel) {
  if (!op.infer) op.infer = [](const Operation& operation) { return operation.inputs[0]; };
  define_kernel({define_op(std::move(op)).name, std::move(kernel)});
  return true;
}

}
