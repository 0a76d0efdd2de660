#include <cstring>

#include "sampling/pictures.hpp"

namespace skerry::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Pipeline converting(const std::string& backend, Color to, const ColorOptions& options = {}) {
  return on(backend, [&](Value image) { return convert_color(image, to, options); });
}

class ConvertColor : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, ConvertColor, ::testing::ValuesIn(image_backends),
                         [](const auto& test) { return test.param; });

TEST_P(ConvertColor, ReadsRedUnderEveryTag) {
  using enum YuvMatrix;
  using enum YuvRange;
  const std::vector<std::pair<PixelFormat, std::vector<double>>> reds{
      {{Color::nv12, DType::u8, 3, bt601, limited}, {81, 90, 240}},
      {{Color::i420, DType::u8, 3, bt709, limited}, {63, 102, 240}},
      {{Color::i444, DType::u8, 3, bt601, full}, {76, 85, 255}},
      {{Color::i422, DType::u16, 3, bt2020, limited}, {294, 387, 960}},
      {{Color::nv12, DType::u16, 3, bt709, full}, {217, 395, 1023}},
  };
  const Pipeline pipeline = converting(GetParam(), Color::rgb);
  for (const auto& [format, levels] : reds)
    EXPECT_THAT(numbers(run(pipeline, {flat(format, {1, 1}, levels)})), Pointwise(DoubleNear(1), {255, 0, 0}))
        << to_string(format);
}

TEST_P(ConvertColor, RoundsOddChromaPlanesUp) {
  // The last column and the last row each have a colour, and chroma samples, of their own.
  Image picture = flat(PixelFormat::of(Color::bgr), {5, 3}, {40, 40, 40});
  for (int y = 0; y < 3; ++y) picture.row(y)[12] = 200;
  for (int x = 0; x < 5; ++x) picture.row(2)[(3 * x) + 2] = 200;
  const Pipeline back = converting(GetParam(), Color::bgr);
  for (const Color color : {Color::nv12, Color::i420}) {
    const Pipeline forth = converting(GetParam(), color);
    EXPECT_EQ(run(forth, {picture}).image().tensor(1).shape()[0], 2);
    EXPECT_EQ(run(forth, {picture}).image().tensor(1).shape()[1], 3);
    for (const Image& given : {picture, flat(picture.format(), {1, 1}, {10, 90, 200})})
      EXPECT_LE(max_difference(run(back, {fenced(run(forth, {fenced(given)}).image())}), given), 2);
  }
}

TEST_P(ConvertColor, NamesBayerPatternsByTheirFirstSquare) {
  for (const std::string pattern : {"rggb", "bggr", "grbg", "gbrg"}) {
    const Image raw = drawn({5, 4}, [&](int x, int y) { return pattern[(x % 2) + (2 * (y % 2))]; });
    const Color to = pattern[0] == 'g' ? Color::rgb : Color::bgr;
    const std::vector<double> levels =
        to == Color::rgb ? std::vector<double>{'r', 'g', 'b'} : std::vector<double>{'b', 'g', 'r'};
    EXPECT_EQ(run(converting(GetParam(), to, {.from = "bayer_" + pattern}), {raw}).image(),
              flat(PixelFormat::of(to), {5, 4}, levels));
  }
}

TEST(ConvertColorFused, EqualsOpenCvOnEveryColour) {
  const Image all(PixelFormat::of(Color::bgr), {4096, 4096});
  for (int i = 0; i < 1 << 24; ++i) std::memcpy(all.row(0) + (3 * static_cast<std::size_t>(i)), &i, 3);
  for (const Color to : {Color::gray, Color::hsv, Color::yuv})
    EXPECT_TRUE(run(converting("halide", to), {all}) == run(converting("opencv", to), {all})) << to_string(to);
}

TEST(ConvertColorSteps, RepackWithoutLoss) {
  PixelFormat format = PixelFormat::of(Color::i420, DType::u16);
  format.matrix = YuvMatrix::bt709;
  const Image picture = noise(format, {7, 5});
  EXPECT_EQ(run(on("opencv", [](Value image) { return convert_color(convert_color(image, Color::nv12), Color::i420); }),
                {picture})
                .image(),
            picture);
}

TEST(ConvertColorSteps, GoThroughBgr) {
  const Data green =
      run(converting("opencv", Color::hsv), {flat(PixelFormat::of(Color::rgba), {1, 1}, {0, 255, 0, 9})});
  EXPECT_THAT(numbers(green), ElementsAre(60, 255, 255));
  EXPECT_THAT(numbers(run(converting("opencv", Color::gray), {green})), ElementsAre(150));
  EXPECT_THAT(numbers(run(converting("opencv", Color::lab), {drawn({1, 1}, [](int, int) { return 255; })})),
              ElementsAre(255, 128, 128));
}

TEST(ConvertColorErrors, SayWhatDoesNotFit) {
  const Value image = input("image", Type::image(PixelFormat::of(Color::bgr, DType::u16)));
  EXPECT_THAT(error_of([&] { convert_color(image, Color::hsv); }), HasSubstr("cast the input"));
  EXPECT_THAT(error_of([&] { convert_color(image, Color::rgb, {.from = "bayer_rggb"}); }), HasSubstr("this image 3"));
}

}
}
