#include "core/fail.hpp"
#include "media.hpp"
#include "support/turned_copy.hpp"

namespace skerry::test {
namespace {

using namespace testing;

class SavedAppearance : public MediaTest {
 protected:
  using Edit = std::function<Image(const Image&)>;

  /// Saves edited frames with their tags alone, as those of a camera or a pipe are.
  void save_edited(const std::string& input, const std::string& name, const Edit& edit,
                   const OpenOptions& options = {}) const {
    const std::unique_ptr<Sink> sink = save("out", folder / name, {.threads = 1});
    for (const Frame& frame : read_all(input, options).frames) {
      Result result = result_of(edit(frame.data.image()), 0, frame.time);
      result.tags = frame.tags;
      sink->write(result);
    }
    sink->finish();
  }

  /// Gives each frame one colour, in BGR.
  static Edit painted(Size size, std::array<int, 3> bgr) {
    Image image(PixelFormat::of(Color::bgr), size);
    for (int i = 0; i < size.width * size.height * 3; ++i) image.row(0)[i] = bgr[i % 3];
    return [image](const Image& /*frame*/) { return image; };
  }

  static std::vector<double> first_yuv(const std::string& path) {
    const Image image = first_image(path);
    std::vector<double> samples(3);
    for (int plane = 0; plane < 3; ++plane) samples[plane] = image.row(0, plane)[0];
    return samples;
  }
};

TEST_F(SavedAppearance, AnOddSideIsPaddedWithItsEdge) {
  for (const Size size : {Size{1, 1}, Size{17, 16}, Size{16, 9}}) {
    // Its last column and row are white, and any scaling would blur them.
    const Image image(PixelFormat::of(Color::gray), size);
    for (int y = 0; y < size.height; ++y)
      for (int x = 0; x < size.width; ++x) image.row(y)[x] = x == size.width - 1 || y == size.height - 1 ? 255 : 0;
    for (const std::string name : {"a.mp4", "a.mkv", "a.webm"}) {
      save_all(folder / name, {image}, {.quality = 100});
      const Image saved = first_image(folder / name);
      EXPECT_EQ(saved.format().color, Color::i420);
      ASSERT_EQ(saved.size(), (Size{size.width + (size.width % 2), size.height + (size.height % 2)}));
      for (int y = 0; y < saved.height(); ++y)
        for (int x = 0; x < saved.width(); ++x)
          ASSERT_NEAR(saved.row(y)[x], x >= size.width - 1 || y >= size.height - 1 ? 235 : 16, 12) << name;
    }
  }
}

TEST_F(SavedAppearance, KeepsTheSourcesTagsAndAddsNone) {
  const std::string tags = "stream=color_range,color_space,color_transfer,color_primaries,field_order";
  for (const std::string stated :
       {"", "-colorspace bt470bg -color_range pc", "-color_primaries bt709",
        "-pix_fmt yuv420p10 -colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67"}) {
    const std::string input = clip("a.mp4", 2, stated);
    const std::string wanted = probe(input, "v", tags);
    save_edited(input, "b.mp4", std::identity(), {.tone_map = false});
    EXPECT_EQ(probe("b.mp4", "v", tags), wanted);
    save_edited(input, "b.mkv", painted({32, 24}, {0, 0, 200}), {.tone_map = false});
    EXPECT_EQ(probe("b.mkv", "v", tags), wanted);
  }
}

TEST_F(SavedAppearance, UntaggedVideoIsTaggedOnlyWherePlayersWouldGuessOtherwise) {
  const Size small{64, 36};
  const Size large{1280, 720};
  const std::vector<std::tuple<Size, Size, std::string>> cases{
      {large, large, "unknown"}, {large, small, "bt709"}, {small, large, "smpte170m"}};
  for (const auto& [from, to, tag] : cases) {
    save_edited(clip("a.mp4", 1, fmt::format("-s {}x{} -preset ultrafast", from.width, from.height)), "b.mp4",
                painted(to, {41, 191, 39}));
    EXPECT_EQ(probe("b.mp4", "v", "stream=color_space"), tag);
    // A pipeline reads these samples as that colour, and they must come back whatever the tag.
    EXPECT_THAT(first_yuv(folder / "b.mp4"), Pointwise(DoubleNear(2), {126, 85, 72}));
  }
}

TEST_F(SavedAppearance, ATurnThatWouldChangeThePlayersGuessIsTagged) {
  clip("flat.mp4", 1, "-s 640x360 -preset ultrafast");
  save_edited(ffmpeg(turned_copy("flat.mp4", 90), "a.mp4"), "b.mp4", std::identity());
  EXPECT_EQ(probe("b.mp4", "v", "stream=width,height,color_space"), "360,640,smpte170m");
}

TEST_F(SavedAppearance, FullRangeStaysAndRgbBecomesBt709) {
  save_edited(clip("a.avi", 1, "-c:v mjpeg -pix_fmt yuvj422p"), "b.webm", painted({64, 48}, {255, 255, 255}));
  EXPECT_EQ(probe("b.webm", "v", "stream=color_range,color_space"), "pc,bt470bg");
  EXPECT_THAT(first_yuv(folder / "b.webm"), Pointwise(DoubleNear(2), {255, 128, 128}));
  save_edited(clip("a.nut", 1, "-c:v rawvideo -pix_fmt bgr24"), "b.mp4", painted({64, 48}, {0, 0, 255}));
  EXPECT_EQ(probe("b.mp4", "v", "stream=color_range,color_space"), "tv,bt709");
  EXPECT_THAT(first_yuv(folder / "b.mp4"), Pointwise(DoubleNear(2), {63, 102, 240}));
}

TEST_F(SavedAppearance, APixelsShapeIsSavedAsASmallFraction) {
  const Image image = noise(PixelFormat::of(Color::gray), {54, 48});
  for (const std::string name : {"a.mp4", "a.mkv", "a.webm"}) {
    save_all(folder / name, {image.with_pixel_aspect(32.0 / 27 * (1 + 1e-7))});
    EXPECT_EQ(probe(name, "v", "stream=sample_aspect_ratio"), "32:27") << name;
  }
}

TEST_F(SavedAppearance, ALaterFrameOfAnotherShapeGetsBars) {
  const Image wide = painted({64, 32}, {255, 255, 255})(noise(PixelFormat::of(Color::gray), {1, 1}));
  const Image square = painted({16, 16}, {255, 255, 255})(wide);
  save_all(folder / "a.mp4", {wide, square, square.with_pixel_aspect(2), square.with_pixel_aspect(4)});
  std::vector<Size> white;
  for (const Frame& frame : read_all(folder / "a.mp4").frames) {
    const Image& image = frame.data.image();
    Size& size = white.emplace_back(Size{0, 0});
    for (int x = 0; x < 64; ++x) size.width += image.row(16)[x] > 128 ? 1 : 0;
    for (int y = 0; y < 32; ++y) size.height += image.row(y)[32] > 128 ? 1 : 0;
  }
  EXPECT_THAT(white, ElementsAre(Size{64, 32}, Size{32, 32}, Size{64, 32}, Size{64, 16}));
}

TEST_F(SavedAppearance, FieldsStayWhileTheSizeDoes) {
  const auto fields = [&](const std::string& name) {
    return probe(name, "v", "frame=interlaced_frame,top_field_first").substr(0, 3);
  };
  for (const int top : {0, 1}) {
    const std::string input = clip("a.ts", 2, fmt::format("-s 64x46 -flags +ildct -top {}", top));
    for (const std::string name : {"b.mp4", "b.mkv"}) {
      save_edited(input, name, std::identity());
      EXPECT_EQ(fields(name), fmt::format("1,{}", top));
      // This is what the stream itself says, which other decoders go by.
      EXPECT_THAT(probe(ffmpeg("-i " + name + " -c copy", "b.h264"), "v", "stream=field_order"),
                  StartsWith(top == 1 ? "tt" : "bb"));
    }
    save_edited(input, "b.mp4", painted({32, 24}, {0, 0, 0}));
    EXPECT_EQ(fields("b.mp4"), "0,0");
  }
}

TEST_F(SavedAppearance, EachFieldKeepsItsOwnColour) {
  const std::string input =
      clip("a.mkv", 1, R"(-vf 'format=yuv422p,geq=lum=128:cb=64+128*mod(Y\,2):cr=128:i=n' -flags +ildct -qp 0)");
  save_edited(input, "b.mp4", std::identity());
  const Image saved = first_image(folder / "b.mp4");
  EXPECT_NEAR(saved.row(8, 1)[8], 64, 6);
  EXPECT_NEAR(saved.row(9, 1)[8], 192, 6);
}

TEST_F(SavedAppearance, ATurnThatWasLeftIsShownAsInTheSource) {
  clip("flat.mp4", 2);
  const std::string input = ffmpeg(turned_copy("flat.mp4", 90), "a.mp4");
  const Image upright = first_image(input);
  ASSERT_EQ(upright.size(), (Size{48, 64}));
  for (const std::string name : {"b.mp4", "b.mkv", "b.webm"}) {
    save_edited(input, name, std::identity(), {.upright = false});
    const Image shown = first_image(folder / name);
    ASSERT_EQ(shown.size(), upright.size());
    double difference = 0;
    for (int y = 0; y < 64; ++y)
      for (int x = 0; x < 48; ++x) difference += std::abs(shown.row(y)[x] - upright.row(y)[x]);
    EXPECT_LT(difference / (48 * 64), 4) << name;
  }
  EXPECT_EQ(first_image(folder / "b.mp4", {.upright = false}).size(), (Size{64, 48}));
}

}
}
