// A line of any script, in the system's fonts. The first call loads fontconfig, FreeType, HarfBuzz and FriBidi, and
// throws an `Error` if one is not there. Any thread may call.
#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

namespace skerry::opencv {

struct Glyph {
  /// Its coverage or, for an emoji, premultiplied BGRA. They are shared, and must not be changed.
  cv::Mat pixels;
  /// Their top left corner, from the pen.
  cv::Point corner;
};

struct GlyphLine {
  std::vector<Glyph> glyphs;
  int width = 0;
};

/// Those of these characters beyond ASCII that should be seen, and that no font has.
std::u32string missing_from_fonts(const std::u32string& text);

/// `em` is the font's size in pixels.
GlyphLine typeset(const std::u32string& text, int em);

}
