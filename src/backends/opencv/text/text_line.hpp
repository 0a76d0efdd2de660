// All text on pictures. A line of ASCII is drawn in OpenCV's own font, which is the same on every machine, and any
// other line in the system's fonts.
#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <string_view>

#include "backends/opencv/text/typeset.hpp"

namespace skerry::opencv {

struct TextSize {
  /// For capitals of that many pixels.
  static TextSize of_height(int height);

  /// Of OpenCV's font.
  double scale = 1;
  int stroke = 1;
};

class TextLine {
 public:
  /// `text` is UTF-8. A control character shows as "?", and one that no font has as its number, such as "[884C]".
  TextLine(std::string_view text, TextSize size, std::size_t most_characters);

  int width() const;
  /// The rows that the system's fonts paint, counted down from the baseline. Empty for OpenCV's font.
  cv::Range rows() const;
  /// Advice, if a character could not be shown.
  const std::string& note() const { return note_; }

  /// On bytes of gray, BGR or RGB. `pen` is the start of the baseline, and `level` the letters' shade of gray.
  void paint(cv::Mat& pixels, cv::Point pen, int level, bool rgb = false) const;

 private:
  TextSize size_;
  /// It is one or the other.
  std::string ascii_;
  GlyphLine glyphs_;
  std::string note_;
};

}
