// Text beyond ASCII. Fonts differ between machines, so these compare pictures with each other.
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "backends/opencv/text/text_line.hpp"
#include "helpers.hpp"
#include "skerry/notes.hpp"
#include "skerry/ops/drawing.hpp"

namespace skerry::test {
namespace {

using opencv::TextLine;
using opencv::TextSize;
using testing::HasSubstr;

TextLine line_of(const std::string& text, int height = 20) { return {text, TextSize::of_height(height), 80}; }

/// White on black, cut to its ink.
cv::Mat written(const std::string& text, int type = CV_8UC1, bool rgb = false) {
  cv::Mat pixels = cv::Mat::zeros(80, 400, type);
  line_of(text).paint(pixels, {10, 50}, 255, rgb);
  cv::Mat gray = pixels;
  if (type == CV_8UC3) cv::cvtColor(pixels, gray, cv::COLOR_BGR2GRAY);
  return pixels(cv::boundingRect(gray));
}

bool same(const cv::Mat& a, const cv::Mat& b) { return a.size() == b.size() && cv::norm(a, b) == 0; }

cv::Mat3b captioned(const std::string& label, const Image& picture = flat({320, 240})) {
  Region region = Region::of({20, 100, 300, 200});
  region.label = label;
  const DrawOptions options{.boxes = false, .color = Rgb{0, 0, 200}};
  return as_mat(run_on(picture, region, [&](Value a, Value b) { return draw(a, b, options); }).image()).clone();
}

TEST(Scripts, AsciiIsDrawnInOpenCvsFont) {
  cv::Mat3b expected = cv::Mat3b::zeros(240, 320);
  const double scale = cv::getFontScaleFromHeight(cv::FONT_HERSHEY_SIMPLEX, 8, 1);
  const int width = cv::getTextSize("gy?~", cv::FONT_HERSHEY_SIMPLEX, scale, 1, nullptr).width;
  expected(cv::Rect(20, 88, width + 4, 12)) = cv::Vec3b(200, 0, 0);
  cv::putText(expected, "gy?~", {22, 97}, cv::FONT_HERSHEY_SIMPLEX, scale, cv::Scalar::all(255), 1, cv::LINE_AA);
  EXPECT_TRUE(same(captioned("gy\t~"), expected));
}

TEST(Scripts, WordsCanBeToldApartOnAnyFrame) {
  const std::vector<std::pair<std::string, std::string>> pairs{{"行人", "汽车"}, {"кот", "дом"},  {"Tür", "Tör"},
                                                               {"قطة", "كلب"},   {"कार", "घोड़ा"}, {"🐱", "🚗"}};
  for (const auto& [a, b] : pairs) {
    EXPECT_EQ(line_of(a + b).note(), "");
    for (const Image& frame :
         {flat({320, 240}), flat({320, 240}, CV_8UC1), noise(PixelFormat::of(Color::i420), {320, 240})})
      EXPECT_FALSE(same(captioned(a, frame), captioned(b, frame))) << a;
  }
}

TEST(Scripts, HebrewRunsFromRightToLeft) {
  // A wide letter, and then a small one that hangs from the top.
  const cv::Mat word = written("םי");
  const cv::Mat bottom = word.rowRange(word.rows - 3, word.rows);
  EXPECT_EQ(cv::countNonZero(bottom.colRange(0, 3)), 0);
  EXPECT_GT(cv::countNonZero(bottom.colRange(word.cols - 3, word.cols)), 0);
  // Words of other fonts and directions take their places too, while a number still runs to the right.
  const cv::Mat line = written("ם 12 人");
  EXPECT_TRUE(same(line, written("人 12 \u200Eם")));
  EXPECT_FALSE(same(line, written("人 21 \u200Eם")));
}

TEST(Scripts, ArabicLettersJoin) {
  cv::Mat labels;
  // The background, and one stroke.
  EXPECT_EQ(cv::connectedComponents(written("محمد") > 64, labels), 2);
  EXPECT_EQ(cv::connectedComponents(written("م ح م د") > 64, labels), 5);
}

TEST(Scripts, MarksAndConjunctsAreShaped) {
  EXPECT_TRUE(same(written("u\u0308"), written("ü")));
  EXPECT_LT(line_of("क्ष").width(), line_of("कष").width() * 3 / 4);
  EXPECT_EQ(line_of("👩\u200D🚒").width(), line_of("👩").width());
}

TEST(Scripts, EmojiKeepTheirColours) {
  const cv::Scalar bgr = cv::mean(written("🍎", CV_8UC3));
  EXPECT_GT(bgr[2], 2 * bgr[0]);
  EXPECT_EQ(cv::mean(written("🍎", CV_8UC3, true))[0], bgr[2]);
  EXPECT_NEAR(written("🍎").rows, 30, 6);
}

TEST(Scripts, LettersMatchAsciiInSizeAndStayInTheirBox) {
  for (const int height : {10, 20, 100, 600}) EXPECT_NEAR(line_of("Ш", height).rows().size(), height, 2) << height;
  std::vector<cv::Mat> channels;
  cv::split(captioned("Ǻ ج कृ 行 gy"), channels);
  EXPECT_EQ(cv::boundingRect(channels[0] == 200), cv::boundingRect(channels[0]));
}

TEST(Scripts, ACharacterWithoutAFontShowsItsNumberWithANote) {
  std::vector<std::string> notes;
  const NoteHandler before = set_note_handler([&](const std::string& note) { notes.push_back(note); });
  const cv::Mat unassigned = captioned("a\U000D0001");
  set_note_handler(before);
  EXPECT_TRUE(same(unassigned, captioned("a[D0001]")));
  EXPECT_THAT(notes, testing::ElementsAre(AllOf(HasSubstr("U+D0001"), HasSubstr("fonts-noto"))));
  EXPECT_TRUE(same(written("ü\U000D0001"), written("ü[D0001]")));
}

[[noreturn]] void write_without_fonts() {
  bool right = false;
  {
    const ScratchFolder folder;
    setenv("FONTCONFIG_FILE", folder.write("fonts.conf", "<fontconfig/>").c_str(), 1);
    right = same(written("Tür"), written("T[FC]r")) && !line_of("ü").note().empty();
  }
  std::_Exit(right ? 0 : 1);
}

TEST(Scripts, AMachineWithoutFontsShowsNumbers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(write_without_fonts(), testing::ExitedWithCode(0), "");
}

[[noreturn]] void write_with_blank_emoji() {
  bool right = false;
  {
    // As with COLRv1, FreeType opens this font and draws nothing of it.
    std::ostringstream bytes;
    bytes << std::ifstream("/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf").rdbuf();
    std::string emoji = bytes.str();
    for (std::size_t at = 0; (at = emoji.find("\x89PNG", at)) != std::string::npos;) emoji[at] = 0;
    const ScratchFolder folder;
    folder.write("fonts/emoji.ttf", emoji);
    std::filesystem::copy_file("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", folder / "fonts/plain.ttf");
    const std::string config =
        "<fontconfig><dir>" + folder / "fonts" + "</dir><cachedir>" + folder / "cache" + "</cachedir></fontconfig>";
    setenv("FONTCONFIG_FILE", folder.write("fonts.conf", config).c_str(), 1);
    // The plain font has the cat.
    right = !emoji.empty() && same(written("ü🚗"), written("ü[1F697]")) && !line_of("🚗").note().empty() &&
            !written("🐱").empty() && line_of("🐱").note().empty();
  }
  std::_Exit(right ? 0 : 1);
}

TEST(Scripts, AColourFontThatCannotBeDrawnIsPassedOver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(write_with_blank_emoji(), testing::ExitedWithCode(0), "");
}

TEST(Scripts, AnyBytesAreHarmless) {
  for (const char* invalid : {"\xFF", "\x80", "\xE4\xB8", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_TRUE(same(written(std::string("a") + invalid + "b"), written("a\uFFFDb")));
  EXPECT_TRUE(same(written(std::string("ü\0\n\u0085", 6)), written("ü???")));

  std::string long_word;
  std::string pile = "a";
  for (int i = 0; i < 100'000; ++i) {
    long_word += "ж";
    pile += "\u0301";
  }
  EXPECT_TRUE(same(captioned(long_word), captioned(long_word.substr(0, 160))));
  EXPECT_LE(line_of(pile).rows().size(), 100);

  const std::vector<std::string> pieces{"\u200D", "\u200F", "\uFE0F", "\u0301", "्",   "क",
                                        "ع",      "(",      " ",      "1",      "👩", "行"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (int i = 0; i <= round % 20; ++i)
      text += random() % 4 == 0 ? std::string(1, static_cast<char>(random())) : pieces[random() % pieces.size()];
    // Against each edge of a window in a larger picture.
    cv::Mat1b around = cv::Mat1b::zeros(60, 60);
    cv::Mat window = around(cv::Rect(20, 20, 20, 20));
    line_of(text).paint(window, {(round % 40) - 20, round % 37}, 255);
    ASSERT_EQ(cv::countNonZero(around), cv::countNonZero(window)) << round;
  }
}

TEST(Scripts, ThreadsShareTheFontsWhileTheCacheTurnsOver) {
  const cv::Mat expected = written("кот 行人");
  std::array<std::jthread, 3> threads;
  for (int i = 0; i < 3; ++i) {
    threads.at(i) = std::jthread([&, i] {
      for (int round = 0; round < 6; ++round) {
        line_of("汽车 дом", 500 + (10 * round) + i);
        EXPECT_TRUE(same(written("кот 行人"), expected));
      }
    });
  }
}

}
}
