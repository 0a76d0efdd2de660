#include <gmock/gmock.h>

#include "ops/geometry_probe.hpp"
#include "skerry/halide.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

TEST(Formula, MixesChannelsAndRefusesImagesOfTwoSizes) {
  define_op({.name = "mirrored_max", .ports = {{.min = 2, .max = 2}}, .infer = [](const Operation& operation) {
               return operation.inputs[0];
             }});
  define_formula({"mirrored_max", [](const Operation&, const Neighborhood& in) {
                    return Halide::max(in.in_channel(0, 2 - in.channel()), in.at(1));
                  }});
  const Value a = input("a");
  const Value b = input("b");
  const Value own = step("mirrored_max", {a, b});
  const Value built_in = max(merge({split(a)["2"], split(a)["1"], split(a)["0"]}), b);
  const Pipeline pipeline = compile({{a, b}, {own, built_in}});
  const PixelFormat bgr = PixelFormat::of(Color::bgr);
  const Result result = pipeline({noise(bgr, {70, 5}, 1), noise(bgr, {70, 5}, 2)});
  EXPECT_EQ(max_difference(result[own], result[built_in]), 0);
  EXPECT_THAT(error_of([&] { compile({{a, b}, {own}})({noise(bgr, {70, 5}), noise(bgr, {70, 2})}); }),
              testing::HasSubstr("resize it first"));

  // It has no plain kernel, so the probe must compile it.
  const Value typed = input("typed", Type::image(bgr));
  EXPECT_EQ(probe_geometry(step("mirrored_max", {typed, typed}).node()).geometry, Geometry::kept);
}

TEST(Formula, IsNotCachedSinceItsAuthorMayChangeIt) {
  define_op({.name = "doubled", .infer = [](const Operation& operation) { return operation.inputs[0]; }});
  define_formula({"doubled", [](const Operation&, const Neighborhood& in) { return in.at(0) * 2; }});
  const ScratchFolder cache;
  setenv("SKERRY_CACHE", (cache / "").c_str(), 1);
  setenv("SKERRY_CACHE_MB", "1", 1);
  const Value a = input("a");
  const auto fills_cache = [&](const Value& output) {
    compile({{a}, {output.on("halide")}}).prepare(std::array{Type::image(PixelFormat::of(Color::gray))});
    return !std::filesystem::is_empty(cache / "");
  };
  EXPECT_FALSE(fills_cache(step("doubled", {a})));
  EXPECT_TRUE(fills_cache(a * 2));
  setenv("SKERRY_CACHE_MB", "0", 1);
}

}  // namespace
}  // namespace skerry::test
