#include "backends/opencv/text/text_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <opencv2/imgproc.hpp>

#include "skerry/error.hpp"

namespace skerry::opencv {
namespace {

constexpr int font = cv::FONT_HERSHEY_SIMPLEX;

/// Takes the first character off UTF-8. Bytes that make none give the replacement character.
char32_t take_character(std::string_view& text) {
  constexpr char32_t replacement = 0xFFFD;
  const auto first = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  const int length = std::countl_one(first);
  if (length == 0) return first;
  if (length == 1 || length > 4) return replacement;
  char32_t character = first & (0x7F >> length);
  for (int i = 1; i < length; ++i) {
    if (text.empty() || (text.front() & 0xC0) != 0x80) return replacement;
    character = (character << 6) | (text.front() & 0x3F);
    text.remove_prefix(1);
  }
  constexpr std::array<char32_t, 3> lowest{0x80, 0x800, 0x10000};
  const bool surrogate = character >= 0xD800 && character <= 0xDFFF;
  return character < lowest.at(length - 2) || character > 0x10FFFF || surrogate ? replacement : character;
}

std::u32string printable(std::string_view text, std::size_t most_characters) {
  std::u32string characters;
  while (!text.empty() && characters.size() < most_characters) {
    const char32_t character = take_character(text);
    const bool control =
        character < ' ' || (character >= 0x7F && character < 0xA0) || character == 0x2028 || character == 0x2029;
    characters += control ? U'?' : character;
  }
  return characters;
}

bool is_ascii(char32_t character) { return character < 0x80; }

/// With the number of each `missing` character in its place, which still tells words apart.
std::u32string with_numbers(const std::u32string& text, const std::u32string& missing) {
  std::u32string result;
  for (const char32_t character : text) {
    if (is_ascii(character) || missing.find(character) == std::u32string::npos) {
      result += character;
    } else {
      const std::string number = fmt::format("[{:X}]", static_cast<std::uint32_t>(character));
      result.append(number.begin(), number.end());
    }
  }
  return result;
}

/// The size of font whose capitals match those of OpenCV's. Under 12 pixels, Chinese and Thai cannot be read.
int em_of(TextSize size) {
  constexpr double capital_at_scale_1 = 21;
  constexpr double capital_in_em = 0.73;
  return std::max(12, cvRound(((capital_at_scale_1 * size.scale) + (size.stroke / 2.0)) / capital_in_em));
}

void paint_glyph(cv::Mat& pixels, const cv::Mat& glyph, cv::Point corner, int level, bool rgb) {
  const cv::Rect area = cv::Rect(corner, glyph.size()) & cv::Rect({}, pixels.size());
  const int channels = pixels.channels();
  for (int y = area.y; y < area.br().y; ++y) {
    for (int x = area.x; x < area.br().x; ++x) {
      const uchar* source = glyph.ptr(y - corner.y, x - corner.x);
      const int opacity = source[glyph.channels() - 1];
      uchar* target = pixels.ptr(y, x);
      for (int c = 0; c < channels; ++c) {
        const int of_bgr = rgb ? 2 - c : c;
        const int ink = glyph.channels() == 1 ? level * opacity : 255 * source[channels == 1 ? 1 : of_bgr];
        target[c] = cv::saturate_cast<uchar>((ink + (target[c] * (255 - opacity)) + 127) / 255);
      }
    }
  }
}

}

TextSize TextSize::of_height(int height) {
  const int stroke = std::max(1, height / 10);
  return {cv::getFontScaleFromHeight(font, height, stroke), stroke};
}

TextLine::TextLine(std::string_view text, TextSize size, std::size_t most_characters) : size_(size) {
  std::u32string characters = printable(text, most_characters);
  if (!std::ranges::all_of(characters, is_ascii)) {
    try {
      const std::u32string missing = missing_from_fonts(characters);
      if (!missing.empty())
        note_ = fmt::format(
            "no usable font has the character U+{:04X}, so its number is drawn; install one that does, such as "
            "fonts-noto-core, fonts-noto-cjk or fonts-noto-color-emoji",
            static_cast<std::uint32_t>(missing.front()));
      characters = with_numbers(characters, missing);
      if (!std::ranges::all_of(characters, is_ascii)) {
        glyphs_ = typeset(characters, em_of(size));
        return;
      }
    } catch (const Error& error) {
      // A caption is not worth a frame.
      note_ = fmt::format("characters beyond ASCII are drawn as their numbers: {}", error.what());
      characters = with_numbers(characters, characters);
    }
  }
  ascii_.assign(characters.begin(), characters.end());
}

int TextLine::width() const {
  return glyphs_.glyphs.empty() ? cv::getTextSize(ascii_, font, size_.scale, size_.stroke, nullptr).width
                                : glyphs_.width;
}

cv::Range TextLine::rows() const {
  cv::Rect bounds;
  for (const Glyph& glyph : glyphs_.glyphs) bounds |= cv::Rect(glyph.corner, glyph.pixels.size());
  // Marks can be piled up without end.
  const int em = em_of(size_);
  return {std::clamp(bounds.y, -2 * em, em), std::clamp(bounds.br().y, -2 * em, em)};
}

void TextLine::paint(cv::Mat& pixels, cv::Point pen, int level, bool rgb) const {
  cv::putText(pixels, ascii_, pen, font, size_.scale, cv::Scalar::all(level), size_.stroke, cv::LINE_AA);
  for (const Glyph& glyph : glyphs_.glyphs) paint_glyph(pixels, glyph.pixels, pen + glyph.corner, level, rgb);
}

}
