// Cuts a line into runs of one font, script and direction, and puts those in the order in which they are seen.
#include "backends/opencv/text/typeset.hpp"

#include <algorithm>
#include <mutex>

#include "backends/opencv/text/fonts.hpp"

namespace skerry::opencv {
namespace {

struct SharedFonts {
  std::mutex mutex;
  Fonts fonts;
};

/// Never destroyed: a stream may still draw while the process exits.
SharedFonts& shared_fonts() {
  static auto* const instance = new SharedFonts;
  return *instance;
}

hb_script_t script_of(char32_t character) {
  return HB(hb_unicode_script)(HB(hb_unicode_funcs_get_default)(), character);
}

/// The line's direction is that of its first letter.
std::vector<FriBidiLevel> embedding_levels(const std::u32string& text) {
  const auto* characters = reinterpret_cast<const FriBidiChar*>(text.data());
  const auto length = static_cast<FriBidiStrIndex>(text.size());
  std::vector<FriBidiCharType> types(length);
  std::vector<FriBidiBracketType> brackets(length);
  std::vector<FriBidiLevel> levels(length);
  FriBidiParType direction = FRIBIDI_PAR_ON;
  BIDI(fribidi_get_bidi_types)(characters, length, types.data());
  BIDI(fribidi_get_bracket_types)(characters, length, types.data(), brackets.data());
  if (BIDI(fribidi_get_par_embedding_levels_ex)(types.data(), brackets.data(), length, &direction, levels.data()) == 0)
    throw std::bad_alloc();
  return levels;
}

/// A word of one script, or one digit, sign or space, with the marks that belong to it.
std::u32string_view word_at_start(std::u32string_view text) {
  const hb_script_t script = script_of(text.front());
  const auto belongs = [&](char32_t character) {
    const hb_script_t own = script_of(character);
    return own == HB_SCRIPT_INHERITED || is_invisible(character) || (own == script && script != HB_SCRIPT_COMMON);
  };
  return {text.begin(), std::find_if_not(text.begin() + 1, text.end(), belongs)};
}

bool is_emoji(std::u32string_view word) {
  constexpr char32_t as_emoji = 0xFE0F;
  return (word.front() >= 0x1F000 && word.front() < 0x1FB00) || word.find(as_emoji) != std::u32string_view::npos;
}

std::vector<TextRun> runs_of(const std::u32string& text, Fonts& fonts) {
  const std::vector<FriBidiLevel> levels = embedding_levels(text);
  std::vector<TextRun> runs;
  for (std::size_t i = 0; i < text.size();) {
    const std::u32string_view word = word_at_start(std::u32string_view(text).substr(i));
    const hb_script_t script = script_of(word.front());
    // A script's own punctuation stays in its font. Digits look the same in every caption.
    const bool follows = script == HB_SCRIPT_COMMON && word.front() >= 0x80 && !runs.empty();
    Font* const for_word = fonts.choose(word, is_emoji(word), follows ? runs.back().font : nullptr);
    for (const char32_t character : word) {
      Font* const before = runs.empty() ? nullptr : runs.back().font;
      Font* const font = for_word != nullptr ? for_word : fonts.choose({&character, 1}, false, before);
      if (font == nullptr)
        fail("no font has U+{:04X}; install fonts-dejavu-core", static_cast<std::uint32_t>(character));
      if (font != before || runs.back().script != script || runs.back().level != levels[i])
        runs.push_back({i, i, font, script, levels[i]});
      runs.back().end = ++i;
    }
  }
  return runs;
}

/// Rule L2 of Unicode's bidirectional algorithm: from the highest level down, reverse each stretch at or above it.
void put_in_visual_order(std::vector<TextRun>& runs) {
  for (int level = std::ranges::max(runs, {}, &TextRun::level).level; level > 0; --level) {
    const auto is_within = [&](const TextRun& run) { return run.level >= level; };
    for (auto end = runs.begin(); end != runs.end();) {
      const auto start = std::find_if(end, runs.end(), is_within);
      end = std::find_if_not(start, runs.end(), is_within);
      std::reverse(start, end);
    }
  }
}

}

std::u32string missing_from_fonts(const std::u32string& text) {
  SharedFonts& shared = shared_fonts();
  const std::scoped_lock lock(shared.mutex);
  std::u32string missing;
  for (const char32_t character : text)
    if (character >= 0x80 && shared.fonts.choose({&character, 1}) == nullptr) missing += character;
  return missing;
}

GlyphLine typeset(const std::u32string& text, int em) {
  if (text.empty()) return {};
  SharedFonts& shared = shared_fonts();
  const std::scoped_lock lock(shared.mutex);
  std::vector<TextRun> runs = runs_of(text, shared.fonts);
  put_in_visual_order(runs);
  GlyphLine line;
  double pen = 0;
  for (const TextRun& run : runs) shared.fonts.shape(text, run, em, pen, line.glyphs);
  line.width = cvCeil(pen);
  return line;
}

}
