#include <random>

#include "core/fail.hpp"
#include "io/sources/orientation.hpp"
#include "media.hpp"
#include "support/servers.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using namespace std::string_literals;
using ReadPicture = MediaTest;
using ReadFolder = MediaTest;
using ReadArray = MediaTest;

std::string exif_of(int orientation) {
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + static_cast<char>(orientation) + "\0\0\0\0\0\0"s;
}

std::string jpeg_with(int orientation, const std::string& jpeg) {
  return jpeg.substr(0, 2) + "\xff\xe1\0\x22"s + "Exif\0\0"s + exif_of(orientation) + jpeg.substr(2);
}

std::string png_with(int orientation, const std::string& png) {
  constexpr int after_header = 33;
  return png.substr(0, after_header) + "\0\0\0\x1a"s + "eXIf" + exif_of(orientation) + "none" +
         png.substr(after_header);
}

/// How a camera stores an upright picture under each orientation, from EXIF's own table.
const std::array stored_as{"null",        "hflip",       "hflip,vflip", "vflip",
                           "transpose=0", "transpose=2", "transpose=3", "transpose=1"};

TEST_F(ReadPicture, EachExifOrientationGivesTheSameUprightPicture) {
  const std::string picture = "-f lavfi -i color=black:s=48x32:d=0.04,drawbox=x=8:y=16:w=8:h=8:c=white:t=fill ";
  std::string outputs;
  for (int i = 0; i < 8; ++i)
    outputs += fmt::format("-vf {0} {1}.png -vf {0},format=yuvj422p -q:v 1 {1}.jpg ", stored_as[i], i + 1);
  ffmpeg(picture + outputs + "-f null", "-");
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const std::string name = folder / std::to_string(orientation);
    const Image jpeg = first_image(folder.write("a.jpg", jpeg_with(orientation, contents_of(name + ".jpg"))));
    EXPECT_LE(max_difference(jpeg.tensor(), first_image(folder / "1.jpg").tensor()), 1) << orientation;
    const Image png = first_image(folder.write("a.png", png_with(orientation, contents_of(name + ".png"))));
    EXPECT_TRUE(png == first_image(folder / "1.png")) << orientation;
  }
}

TEST_F(ReadPicture, EachPngOfAStreamHasItsOwnOrientation) {
  const std::string png = contents_of(clip("a.png", 1));
  std::string stream;
  for (int orientation = 1; orientation <= 8; ++orientation) stream += png_with(orientation, png);
  const ScriptedServer server({fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", stream.size(), stream)});
  const Reading reading = read_all("http://" + server.address() + "/a", {.threads = 3});
  ASSERT_EQ(reading.frames.size(), 8) << reading.error;
  for (int i = 0; i < 8; ++i)
    EXPECT_TRUE(reading.frames[i].data.image() ==
                io::reoriented(first_image(folder / "a.png"), io::Orientation::of_exif(i + 1)));
}

TEST_F(ReadPicture, KindsThatOnlyFfmpegWritesAgreeWithIt) {
  const std::vector<std::pair<std::string, std::string>> kinds{
      {"a.jp2", "-vf scale=out_range=pc,format=yuv444p -color_range pc -pred 1"},
      {"a.tif", "-pix_fmt yuv444p -compression_algo raw"},
      {"a.dpx", "-pix_fmt gbrp10le"},
      {"a.exr", ""},
      {"lossless.jpg", "-c:v ljpeg -pix_fmt bgr24"},
      {"a.jls", "-pix_fmt rgb24"},
      {"a.pam", "-pix_fmt rgb48be"}};
  clip("source.png", 1);
  for (const auto& [name, options] : kinds) {
    const Image image = first_image(ffmpeg("-i source.png " + options, name));
    EXPECT_LE(max_difference(image.tensor(), first_image(folder / "source.png").tensor()), 3) << name;
  }
}

TEST(Orientation, MovesEveryPixelOfEveryFormatAtAnySize) {
  const std::array formats{PixelFormat::of(Color::gray), PixelFormat::of(Color::bgr),
                           PixelFormat::of(Color::nv12), PixelFormat::of(Color::i420, DType::u16),
                           PixelFormat::of(Color::bgra), PixelFormat::of(Color::bgra, DType::u16)};
  for (int trial = 0; trial < 96; ++trial) {
    std::mt19937 random(trial);
    const io::Orientation turn = io::Orientation::of_exif(1 + (trial % 8));
    const Size size{1 + static_cast<int>(random() % 90), 1 + static_cast<int>(random() % 90)};
    const Image image = noise(formats[trial / 8 % formats.size()], size);
    const Image result = io::reoriented(image, turn);
    for (int plane = 0; plane < image.format().planes(); ++plane) {
      const Size turned = image.format().plane_size(plane, result.size());
      const std::size_t bytes = size_of(image.format().dtype) * image.format().plane_channels(plane);
      for (int i = 0; i < turned.width * turned.height; ++i) {
        int x = turn.mirror_x ? turned.width - 1 - (i % turned.width) : i % turned.width;
        int y = turn.mirror_y ? turned.height - 1 - (i / turned.width) : i / turned.width;
        if (turn.transpose) std::swap(x, y);
        ASSERT_EQ(memcmp(result.row(i / turned.width, plane) + (i % turned.width * bytes),
                         image.row(y, plane) + (x * bytes), bytes),
                  0)
            << trial;
      }
    }
  }
}

TEST_F(ReadPicture, ChromaThatATurnWouldShiftIsMadeWhole) {
  const std::string jpeg = contents_of(clip("a.jpg", 1, "-s 33x16"));
  EXPECT_EQ(first_image(folder.write("b.jpg", jpeg_with(2, jpeg))).format().color, Color::i444);
  EXPECT_EQ(first_image(folder.write("c.jpg", jpeg_with(4, jpeg))).format().color, Color::i420);
}

TEST_F(ReadPicture, LosslessFormatsComeAsExactBgr) {
  const Image image = noise(PixelFormat::of(Color::bgr), {21, 13});
  save_all(folder / "a.png", {image});
  ffmpeg("-i a.png a.bmp a.tif a.tga a.ppm -pix_fmt rgba alpha.png -lossless 1", "a.webp");
  for (const char* name : {"a.png", "a.bmp", "a.tif", "a.tga", "a.ppm", "alpha.png", "a.webp"}) {
    EXPECT_TRUE(first_image(folder / name) == image) << name;
    EXPECT_TRUE(open(folder / name)->info().single) << name;
  }
  const std::string palette = ffmpeg("-i a.png -pix_fmt pal8", "palette.png");
  EXPECT_TRUE(first_image(palette) == first_image(ffmpeg("-i palette.png -pix_fmt rgb24", "b.png")));
}

TEST_F(ReadPicture, SixteenBitsKeepTheirHighByte) {
  for (const Color color : {Color::gray, Color::bgr}) {
    const Image deep = noise(PixelFormat::of(color, DType::u16), {9, 5});
    save_all(folder / "a.png", {deep});
    std::vector<double> wanted = deep.tensor().numbers();
    for (double& number : wanted) number = static_cast<int>(number) >> 8;
    EXPECT_EQ(first_image(folder / "a.png").tensor().numbers(), wanted);
  }
}

TEST_F(ReadPicture, IsKnownByItsBytesAndIsOneFrame) {
  const std::string jpeg = contents_of(clip("a.jpg", 1));
  for (const std::string& path :
       {folder.write("wrong.png", jpeg), folder.write("bare", jpeg), folder.write("with_depth_map.jpg", jpeg + jpeg)}) {
    const Reading reading = read_all(path);
    ASSERT_THAT(reading.times(), ElementsAre(0)) << path << reading.error;
    EXPECT_EQ(to_string(reading.frames[0].data.type()), "image 64x48 i420 u8 bt601 full");
  }
  EXPECT_EQ(read_all(folder.write("camera.mjpeg", jpeg + jpeg)).frames.size(), 2);
}

TEST_F(ReadPicture, HalfAPictureIsAnError) {
  for (const char* name : {"a.jpg", "a.png"}) {
    const std::string whole = contents_of(clip(name, 1));
    const Reading reading = read_all(folder.write(name, whole.substr(0, whole.size() * 2 / 3)));
    EXPECT_TRUE(reading.frames.empty());
    EXPECT_THAT(reading.error, HasSubstr(name + ": it is damaged or cut short"s));
  }
}

TEST_F(ReadFolder, GivesPicturesInNaturalOrderAndSkipsTheRest) {
  const std::string png = contents_of(clip("a.png", 1));
  for (const char* name : {"b10.png", "b2.png", "B003.PNG", "a/deep/1.png", "no_extension", ".hidden.png"})
    folder.write("photos/"s + name, png);
  folder.write("photos/b5.jpg", "broken");
  folder.write("photos/notes.txt", "text");
  std::filesystem::create_directory_symlink("..", folder / "photos/loop");
  for (const int threads : {1, 3}) {
    std::vector<std::string> notes;
    const std::shared_ptr<Source> source =
        open(folder / "photos", {.threads = threads, .note = [&](const std::string& note) { notes.push_back(note); }});
    EXPECT_EQ(source->info().frames, 6);
    std::vector<std::string> seen;
    for (const Frame& frame : read_all(*source).frames) {
      seen.push_back(frame.origin);
      EXPECT_EQ(frame.data.empty(), frame.origin == "b5.jpg");
      ASSERT_EQ(frame.error != nullptr, frame.data.empty());
      if (!frame.error) continue;
      EXPECT_THAT(error_of([&] { std::rethrow_exception(frame.error); }), HasSubstr("b5.jpg: it is damaged"));
    }
    EXPECT_THAT(seen, ElementsAre("a/deep/1.png", "b2.png", "B003.PNG", "b5.jpg", "b10.png", "no_extension"));
    EXPECT_THAT(notes, UnorderedElementsAre(HasSubstr("notes.txt: it is no picture"), HasSubstr(".hidden.png"),
                                            HasSubstr("loop")));
  }
}

TEST_F(ReadFolder, OneWithoutPicturesIsAnError) { EXPECT_THAT(read_all(folder / "").error, HasSubstr("no picture")); }

std::string npy_of(const std::string& dictionary, const std::string& elements) {
  return "\x93NUMPY\x01\0"s + static_cast<char>(dictionary.size()) + '\0' + dictionary + elements;
}

TEST_F(ReadArray, BytesOfAPicturesShapeAreAnImage) {
  const auto type = [&](const std::string& code, const std::string& shape) {
    const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", code, shape);
    return to_string(open(folder.write("a.npy", npy_of(header, std::string(96, '\0'))))->read()->data.type());
  };
  EXPECT_EQ(type("|u1", "(2, 4)"), "image 4x2 gray u8");
  EXPECT_EQ(type("|u1", "(2, 4, 3)"), "image 4x2 bgr u8");
  EXPECT_EQ(type("|u1", "(1, 2, 4, 3)"), "tensor u8 1x2x4x3");
  EXPECT_EQ(type("<f4", "(2, 4, 3)"), "tensor f32 2x4x3");
  EXPECT_EQ(type("|u1", "(0, 4)"), "tensor u8 0x4");
  EXPECT_EQ(type("<f8", "()"), to_string(Type::tensor(DType::f64, {})));
}

TEST_F(ReadArray, TakesEitherByteOrderAndEitherAxisOrder) {
  const std::string path = folder.write(
      "a.npy", npy_of("{'shape': (2, 3), 'fortran_order': True, 'descr': '>i2'}", "\0\1\0\4\0\2\0\5\0\3\1\0"s));
  EXPECT_TRUE(open(path)->read()->data.tensor() == Tensor::of(DType::i16, {2, 3}, {1, 2, 3, 4, 5, 256}));
}

TEST_F(ReadArray, SaysWhatIsWrong) {
  const auto error = [&](const std::string& code, const std::string& shape) {
    const std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", code, shape);
    return read_all(folder.write("a.npy", npy_of(header, "1234"))).error;
  };
  EXPECT_THAT(error("'<f4'", "(1000000, 1000000)"), HasSubstr("a.npy: it is cut short"));
  EXPECT_THAT(error("'<f4'", "(4294967296, 4294967296)"), HasSubstr("header is damaged"));
  EXPECT_THAT(error("'<f4'", "(-1,)"), HasSubstr("header is damaged"));
  EXPECT_THAT(error("'|u1'", "(1,1,1,1,1,1,1,1,1)"), HasSubstr("more than 8 axes"));
  EXPECT_THAT(error("'|O'", "(1,)"), HasSubstr("astype"));
  EXPECT_THAT(error("[('x', '<f4')]", "(1,)"), HasSubstr("astype"));
  EXPECT_THAT(read_all(folder.write("a.npy", "")).error, HasSubstr("no NumPy array"));
}

TEST_F(ReadArray, AnyDamagedHeaderIsAnArrayOrAMessage) {
  const std::string good = npy_of("{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }", std::string(12, 'x'));
  for (int trial = 0; trial < 500; ++trial) {
    std::mt19937 random(trial);
    std::string bytes = good;
    for (int i = 0; i < 2; ++i) bytes[random() % bytes.size()] = good[random() % good.size()];
    const Reading reading = read_all(folder.write(fmt::format("{}.npy", trial), bytes));
    EXPECT_NE(reading.frames.empty(), reading.error.empty());
  }
}

}
}
