// The system's fonts: choosing one, shaping with it, and its glyphs' pictures. Use them from one thread at a time.
#pragma once

#include <map>
#include <tuple>

#include "backends/opencv/text/libraries.hpp"
#include "backends/opencv/text/typeset.hpp"

namespace skerry::opencv {

struct Font {
  std::string file;
  int index = 0;
  FcCharSet* characters = nullptr;
  bool colored = false;
  /// Opened when it is first chosen.
  FT_Face face = nullptr;
  hb_font_t* shaper = nullptr;
  bool broken = false;
  /// For a colour font: whether FreeType could draw each character that was tried.
  std::map<char32_t, bool> drawable;
  /// The size that it is set to, and the factor from the face's pixels to that. Emoji are stored at a fixed size.
  int em = 0;
  double scale = 1;
};

/// Characters that are shaped together.
struct TextRun {
  std::size_t start = 0;
  std::size_t end = 0;
  Font* font = nullptr;
  hb_script_t script = HB_SCRIPT_COMMON;
  /// The embedding level of Unicode's bidirectional algorithm. An odd one runs from right to left.
  int level = 0;
};

/// Joiners, marks of direction and variation selectors, which need no glyph.
bool is_invisible(char32_t character);

/// It is never destroyed, and so frees nothing.
class Fonts {
 public:
  Fonts();

  /// The best font that can draw all of these characters, or null. Ties go to `preferred`.
  Font* choose(std::u32string_view characters, bool emoji = false, Font* preferred = nullptr);
  /// Adds a run's glyphs from left to right, and moves `pen` past them.
  void shape(const std::u32string& text, const TextRun& run, int em, double& pen, std::vector<Glyph>& glyphs);

 private:
  bool open(Font& font);
  /// `phase` is its place between two pixels, in quarters.
  Glyph cached_glyph(const Font& font, unsigned id, int phase);

  FT_Library freetype_ = nullptr;
  hb_buffer_t* buffer_;
  /// From the closest to the user's sans-serif font on.
  std::vector<Font> fonts_;
  /// Glyphs, not lines, since a caption's score changes from frame to frame.
  std::map<std::tuple<const Font*, int, unsigned, int>, Glyph> cache_;
  std::size_t cached_bytes_ = 0;
};

}
