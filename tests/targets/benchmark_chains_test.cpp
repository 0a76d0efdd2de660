// The chains of the kernels' benchmark against the reference. The GPU kit times the same builds.
#include <gtest/gtest.h>

#include "../../bench/workers/skerry/graphs.hpp"
#include "support/comparison.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

struct Chain {
  std::string name;
  std::vector<PixelFormat> images;
  double bound = 0;
  bool takes_regions = false;
};

void PrintTo(const Chain& chain, std::ostream* out) { *out << chain.name; }  // NOLINT(*-identifier-naming)

std::vector<Chain> all_chains() {
  const PixelFormat bgr = PixelFormat::of(Color::bgr);
  const PixelFormat rgb = PixelFormat::of(Color::rgb);
  const PixelFormat gray = PixelFormat::of(Color::gray);
  return {{"pointwise", {bgr, bgr}},
          {"edges", {bgr}, 1},
          // Its responses reach 1e11.
          {"harris", {gray}, 1e5},
          {"preprocess", {PixelFormat::of(Color::i420)}, 1e-3},
          {"sharpen", {bgr}},
          {"morphology", {gray}},
          {"color_key", {rgb, rgb}},
          {"large_blur", {bgr}},
          {"motion", {bgr, bgr}},
          {"thumbnail", {bgr}},
          {"crops", {bgr}, 1e-3, true},
          {"binarize", {bgr}},
          {"adaptive", {bgr}},
          {"composite", {bgr, bgr, PixelFormat::of(Color::gray, DType::f32)}, 1},
          {"denoise", {bgr}}};
}

/// A float picture is a matte, from 0 to 1.
Image picture_of(const PixelFormat& format, unsigned seed) {
  Image picture = noise(format, {150, 83}, seed);
  if (format.dtype == DType::f32)
    for (float& level : picture.tensor().values<float>()) level = std::abs(level) / 255;
  return picture;
}

class Chains : public testing::TestWithParam<Chain> {};
INSTANTIATE_TEST_SUITE_P(, Chains, testing::ValuesIn(all_chains()), testing::PrintToStringParamName());

TEST_P(Chains, Agree) {
  const Chain& chain = GetParam();
  std::vector<Data> inputs;
  inputs.reserve(chain.images.size() + 1);
  for (const PixelFormat& format : chain.images) inputs.emplace_back(picture_of(format, inputs.size() + 1));
  if (chain.takes_regions) inputs.emplace_back(std::vector{Region::of({3, 5, 70, 60}), Region::of({90, 20, 140, 80})});
  const std::vector values{input("a"), input("b"), input("c")};
  const Value result = bench::chains().at(chain.name)({values[0], values[1], values[2]});
  Comparison({{values.begin(), values.begin() + std::ssize(inputs)}, {result}}, {"32x4", "64x4", "128x2", "64x8"})
      .check(inputs, {chain.bound});
}

TEST(BenchmarkChains, AreAllListed) { EXPECT_EQ(all_chains().size(), bench::chains().size()); }

}  // namespace
}  // namespace skerry::test
