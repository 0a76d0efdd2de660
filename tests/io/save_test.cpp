#include <sys/resource.h>

#include <cmath>

#include "core/fail.hpp"
#include "media.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using Save = MediaTest;

Image flat(PixelFormat format, Size size, double value) {
  Image image(format, size);
  for (int plane = 0; plane < format.planes(); ++plane)
    Tensor::of(format.dtype, image.tensor(plane).shape(), {value}).copy_to(image.tensor(plane));
  return image;
}

Tensor array_in(const std::string& path) { return open(path)->read().value().data.tensor(); }

TEST_F(Save, EveryFormatAtAnySizeGoesIntoEveryKindOfFile) {
  std::vector<std::pair<PixelFormat, double>> mid_grays{{PixelFormat::of(Color::gray, DType::f32), 0.5},
                                                        {PixelFormat::of(Color::rgb, DType::f32), 128},
                                                        {PixelFormat::of(Color::gray, DType::i16), 128},
                                                        {PixelFormat::of(Color::bgr, DType::u16), 32896},
                                                        {PixelFormat::of(Color::nv12, DType::u16), 512}};
  for (const Color color : {Color::gray, Color::bgr, Color::rgba, Color::hsv, Color::nv12, Color::i422})
    mid_grays.emplace_back(PixelFormat::of(color), 128);
  for (const auto& [format, value] : mid_grays) {
    for (const Size size : {Size{1, 1}, Size{5, 3}, Size{18, 16}}) {
      for (const std::string name : {"a.png", "a.jpg", "a.mp4"}) {
        SCOPED_TRACE(to_string(Type::image(format, size)) + " " + name);
        save_all(folder / name, {flat(format, size, value)}, {.threads = 1});
        const Image saved = first_image(folder / name, {.threads = 1});
        const int unit = name == "a.mp4" ? 2 : 1;
        EXPECT_EQ(saved.size(), (Size{size.width + (size.width % unit), size.height + (size.height % unit)}));
        for (int plane = 0; plane < saved.format().planes(); ++plane)
          EXPECT_THAT(saved.tensor(plane).numbers(), Each(DoubleNear(128, 4)));
      }
    }
  }
}

TEST_F(Save, ColoursSurviveEachKindOfFile) {
  const Image orange(PixelFormat::of(Color::rgb), {16, 16});
  for (int i = 0; i < 16 * 16 * 3; ++i) orange.row(0)[i] = std::array{230, 120, 20}[i % 3];
  const auto colour_by_ffmpeg = [&](const std::string& name) {
    const std::string bytes = contents_of(ffmpeg("-i " + name + " -f rawvideo -pix_fmt rgb24", "a.raw"));
    const auto* first = reinterpret_cast<const std::uint8_t*>(bytes.data());
    return std::vector<double>(first, first + 3);
  };
  for (const std::string name : {"a.png", "a.jpg", "a.mp4"}) save_all(folder / name, {orange});
  // The video is BT.709, which a JPEG cannot be.
  save_copy(folder / "a.mp4", folder / "b.jpg");
  for (const std::string name : {"a.png", "a.jpg", "a.mp4", "b.jpg"})
    EXPECT_THAT(colour_by_ffmpeg(name), Pointwise(DoubleNear(4), {230, 120, 20})) << name;
}

TEST_F(Save, ATensorOfAPicturesShapeIsAPicture) {
  std::vector<double> planes(3 * 5 * 6, 0);
  std::fill_n(planes.begin(), 5 * 6, 1);
  save_all(folder / "a.png", {Tensor::of(DType::f32, {1, 3, 5, 6}, planes)});
  const Image saved = first_image(folder / "a.png");
  EXPECT_EQ(saved.size(), (Size{6, 5}));
  EXPECT_THAT(std::vector(saved.row(4), saved.row(4) + 3), ElementsAre(255, 0, 0));
  save_all(folder / "b.png", {Tensor::of(DType::boolean, {1, 2}, {1, 0})});
  EXPECT_THAT(first_image(folder / "b.png").tensor().numbers(), ElementsAre(255, 0));
}

TEST_F(Save, APngKeepsEveryBitOfEveryChannel) {
  const std::vector<std::tuple<Color, DType, std::string>> cases{
      {Color::bgra, DType::u8, "bgra"}, {Color::bgra, DType::u16, "rgba64le"}, {Color::rgba, DType::u16, "rgba64le"}};
  for (const auto& [color, dtype, layout] : cases) {
    const Image image = noise(PixelFormat::of(color, dtype), {5, 3});
    save_all(folder / "a.png", {image});
    std::string bytes = contents_of(ffmpeg("-i a.png -f rawvideo -pix_fmt " + layout, "a.raw"));
    std::vector<double> saved =
        Tensor::view(dtype, {std::ssize(bytes) / static_cast<int>(size_of(dtype))}, bytes.data()).numbers();
    for (std::size_t i = 0; color == Color::bgra && dtype == DType::u16 && i < saved.size(); i += 4)
      std::swap(saved[i], saved[i + 2]);
    EXPECT_EQ(saved, image.tensor().numbers()) << to_string(image.format());
  }
}

TEST_F(Save, ANameMayBeAsLongAsTheFileSystemAllows) {
  const std::string name = std::string(251, 'x') + ".png";
  save_all(folder / name, {noise(PixelFormat::of(Color::gray), {2, 2})});
  EXPECT_THAT(files(), ElementsAre(name));
}

TEST_F(Save, QualitySetsTheSize) {
  for (const std::string extension : {".jpg", ".mp4", ".mkv", ".webm"}) {
    const Image image = noise(PixelFormat::of(Color::gray), {96, 96});
    save_all(folder / ("low" + extension), {image}, {.quality = 10});
    save_all(folder / ("high" + extension), {image}, {.quality = 100});
    EXPECT_LT(2 * contents_of(folder / ("low" + extension)).size(), contents_of(folder / ("high" + extension)).size());
  }
  EXPECT_THROW(save("out", folder / "a.jpg", {.quality = 101}), UsageError);
}

TEST_F(Save, ASequenceOfArraysGetsAFirstAxisHoweverShort) {
  const Image image = noise(PixelFormat::of(Color::bgr), {4, 2});
  save_all(folder / "one.npy", {image}, {.source = {.single = true}});
  EXPECT_TRUE(first_image(folder / "one.npy") == image);
  save_all(folder / "clip.npy", {image});
  EXPECT_TRUE(array_in(folder / "clip.npy") == image.tensor().reshaped({1, 2, 4, 3}));
  EXPECT_THAT(contents_of(folder / "clip.npy"),
              HasSubstr("{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2, 4, 3, ), }"));
  save_all(folder / "yuv.npy", {noise(PixelFormat::of(Color::i420), {5, 3})});
  EXPECT_EQ(to_string(array_in(folder / "yuv.npy").type()), "tensor u8 1x3x5x3");
}

TEST_F(Save, AMissingValueDoesNotShiftTheRows) {
  const Tensor seven = Tensor::of(DType::f32, {1}, {7});
  save_all(folder / "a.npy", {{}, List{seven, {}}, {}});
  EXPECT_THAT(array_in(folder / "a.npy").numbers(), ElementsAre(IsNan(), IsNan(), 7, IsNan(), IsNan(), IsNan()));

  folder.write("photos/1.png", "broken");
  save_all(folder / "photos/2.png", {flat(PixelFormat::of(Color::gray), {1, 1}, 9)});
  folder.write("photos/3.png", "broken");
  save_copy(folder / "photos", folder / "b.npy");
  EXPECT_THAT(array_in(folder / "b.npy").numbers(), ElementsAre(0, 9, 0));
}

TEST_F(Save, AWrongCombinationSaysTheCureAndLeavesNoFile) {
  const Image image = noise(PixelFormat::of(Color::bgr), {4, 2});
  const auto error = [&](const std::string& name, const std::vector<Data>& frames, std::int64_t count = 0) {
    return error_of([&] { save_all(folder / name, frames, {.source = {.frames = count}}); });
  };
  EXPECT_THAT(error("a.png", {}, 9), HasSubstr("put {frame} in the name"));
  EXPECT_THAT(error("a.png", {image, image}), HasSubstr("put {frame} in its name"));
  EXPECT_THAT(error("a.mp4", {std::vector<Region>{}}),
              AllOf(HasSubstr("'out'"), HasSubstr("a.mp4"), HasSubstr("`draw`")));
  EXPECT_THAT(error("a.jpg", {Tensor(DType::f32, {1000})}), HasSubstr("save it as .npy"));
  EXPECT_THAT(error("a.npy", {image, Tensor(DType::u8, {3})}), HasSubstr("resize them alike"));
  EXPECT_THAT(error("a.npy", {std::vector{Region{}}}), HasSubstr("write it with the results"));
  EXPECT_THAT(error("a.npy", {Record{{"a", image}}}), HasSubstr("STEP.NAME"));
  EXPECT_THAT(error("a.avi", {image}), HasSubstr("must end in .mp4, .mkv, .webm, .png, .jpg or .npy"));
  EXPECT_THAT(error("a.mp4", {Data{}}), HasSubstr("no frame gave it a value"));
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Save, NamesMayHoldTheSourceAndTheFrame) {
  save_copy(clip("a.mkv", 2), folder / "frames/{source}-{frame}.png");
  EXPECT_THAT(files("frames"), ElementsAre("a-0.png", "a-1.png"));

  folder.write("photos/trip/b.png", contents_of(folder / "frames/a-0.png"));
  save_copy(folder / "photos", folder / "arrays/{source}.npy");
  EXPECT_TRUE(first_image(folder / "arrays/trip/b.npy") == first_image(folder / "photos/trip/b.png"));
  folder.write("photos/trip/b.jpg", contents_of(folder / "frames/a-0.png"));
  EXPECT_THAT(error_of([&] { save_copy(folder / "photos", folder / "{source}.png"); }), HasSubstr("two inputs"));

  const std::unique_ptr<Sink> sink = save("out", folder / "feeds/{source}.npy");
  for (const char* source : {"../x/left.mp4", "rtsp://admin:***@door:554/live", "../x/left.mp4"})
    sink->write(result_of(Tensor::of(DType::f32, {}, {1}), 0, 0, source));
  sink->finish();
  EXPECT_THAT(files("feeds"), ElementsAre("door_554_live.npy", "left.npy"));
  EXPECT_EQ(array_in(folder / "feeds/left.npy").elements(), 2);
}

TEST_F(Save, AnInputIsNeverOverwritten) {
  const std::string png = contents_of(clip("a.png", 1));
  std::filesystem::create_symlink("a.png", folder / "link.png");
  EXPECT_THAT(error_of([&] { save_copy(folder / "a.png", folder / "link.png"); }), HasSubstr("it is an input"));
  folder.write("photos/a.png", png);
  EXPECT_THAT(error_of([&] { save_copy(folder / "photos", folder / "photos/{source}.png"); }),
              HasSubstr("it is an input"));
}

TEST_F(Save, AFileThatCannotGrowIsAMessageAndTheEarlierOneStays) {
  const std::vector<Data> frames{noise(PixelFormat::of(Color::bgr), {128, 128})};
  for (const std::string name : {"a.mp4", "a.npy", "a.png"}) {
    folder.write(name, "earlier");
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{1000, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    const std::string error = error_of([&] { save_all(folder / name, frames); });
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_THAT(error, EndsWith(name + ": cannot write it: File too large"));
    EXPECT_EQ(contents_of(folder / name), "earlier");
  }
  EXPECT_EQ(files().size(), 3);
}

}
}
