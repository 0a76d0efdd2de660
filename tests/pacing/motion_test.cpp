#include <random>

#include "film.hpp"
#include "skerry/ops/time.hpp"

namespace skerry::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<double> shares(std::vector<Data> frames, const MotionOptions& options = {}) {
  const Value frame = input("frame");
  const Value share = motion(frame, options);
  std::vector<double> all;
  for (const Result& result : compile({{frame}, {share}}, {.backends = {"opencv"}}).stream(playing(std::move(frames))))
    all.push_back(result[share].tensor().numbers()[0]);
  return all;
}

Value numbers(const Shape& shape, const std::vector<double>& values) {
  return constant(Tensor::of(DType::f64, shape, values));
}

/// A square of 40 appears at the top left, and one of 20 at the bottom right.
std::vector<Data> two_squares() { return {drawn({}), drawn({{0, 0, 40}, {140, 100, 20}})}; }

auto about(double share) { return DoubleNear(share, 0.002); }

TEST(Motion, IsTheShareThatDiffersFromTheFrameBefore) {
  for (const Size size : {Size{160, 120}, Size{1280, 720}, Size{40, 30}}) {
    const int side = size.height / 2;
    const Image with = drawn({{0, 0, side}}, size);
    EXPECT_THAT(shares({drawn({}, size), with, with}),
                ElementsAre(0, about(1.0 * side * side / size.width / size.height), 0));
  }
}

TEST(Motion, StartsAgainAtANewSize) {
  EXPECT_THAT(shares({drawn({}), drawn({{0, 0, 90}}, {200, 100})}), ElementsAre(0, 0));
}

TEST(Motion, NoiseUnderTheThresholdIsNone) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed, cert-*)
  const Image noisy = drawn({});
  for (int y = 0; y < noisy.height(); ++y)
    for (int x = 0; x < noisy.width(); ++x) noisy.row(y)[x] += random() % 20;
  EXPECT_EQ(shares({drawn({}), noisy})[1], 0);
  EXPECT_NEAR(shares({drawn({}), noisy}, {.threshold = 9})[1], 0.5, 0.02);
}

TEST(Motion, CountsOnlyWhatTheMasksLeave) {
  const Value left = numbers({4}, {0, 0, 80, 120});
  const Value corner = numbers({3, 2}, {160, 120, 100, 120, 160, 60});
  EXPECT_THAT(shares(two_squares(), {.mask = {left}})[1], about(1600.0 / 9600));
  EXPECT_THAT(shares(two_squares(), {.ignore = {left}})[1], about(400.0 / 9600));
  EXPECT_THAT(shares(two_squares(), {.mask = {left, corner}})[1], about(2000.0 / 11400));
  EXPECT_THAT(shares(two_squares(), {.mask = {left, corner}, .ignore = {numbers({4}, {0, 0, 40, 40})}})[1],
              about(400.0 / 9800));
}

TEST(Motion, TakesAreasInThePiecesThatAFileGives) {
  const MotionOptions box{.mask = {numbers({}, {0}), numbers({}, {0}), numbers({}, {80}), numbers({}, {120})}};
  EXPECT_THAT(shares(two_squares(), box)[1], about(1600.0 / 9600));
  const MotionOptions polygon{.mask = {numbers({2}, {160, 120}), numbers({2}, {100, 120}), numbers({2}, {160, 60})}};
  EXPECT_THAT(shares(two_squares(), polygon)[1], DoubleNear(400.0 / 1800, 0.005));
  const MotionOptions rows{.mask = {numbers({2, 4}, {0, 0, 40, 40, 40, 0, 80, 40})}};
  EXPECT_THAT(shares(two_squares(), rows)[1], about(0.5));
}

TEST(Motion, SeesEachColour) {
  for (int channel = 0; channel < 3; ++channel) {
    const Image black(PixelFormat::of(Color::bgr), {1, 1});
    const Image lit(PixelFormat::of(Color::bgr), {1, 1});
    std::fill_n(black.row(0), 3, 0);
    black.copy_to(lit);
    lit.row(0)[channel] = 255;
    EXPECT_EQ(shares({black, lit})[1], 1);
  }
}

TEST(Motion, APictureAsAMaskIsStretchedOverTheFrame) {
  for (const double white : {1, 255}) {
    const Value mask = step("as_picture", {constant(Tensor::of(DType::u8, {2, 2}, {white, 0, 0, 0}))});
    EXPECT_THAT(shares(two_squares(), {.mask = {mask}})[1], about(1600.0 / 4800));
  }
}

TEST(Motion, MemoryKeepsWhatHasStoppedForAWhile) {
  const std::vector<double> all =
      shares(filmed(40, [](int frame) { return std::vector(frame > 0, Actor{0, 0, 40}); }), {.memory = 0.4});
  EXPECT_THAT(all[10], about(1600.0 / 19200));
  EXPECT_EQ(all[39], 0);
}

TEST(Motion, RefusesWhatIsNoPictureOrNoArea) {
  const Value frame = input("frame", Type::image(PixelFormat::of(Color::gray)));
  EXPECT_THAT(error_of([] { motion(input("x", Type::image(PixelFormat::of(Color::gray, DType::f32)))); }),
              HasSubstr("`cast` this to u8"));
  EXPECT_THAT(error_of([&] { motion(frame, {.mask = {numbers({3}, {1, 2, 3})}}); }),
              HasSubstr("'mask' takes x1, y1, x2, y2"));
}

}
}
