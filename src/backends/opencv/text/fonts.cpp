#include "backends/opencv/text/fonts.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>

namespace skerry::opencv {
namespace {

/// FreeType and HarfBuzz count in 64ths of a pixel.
constexpr int unit = 64;
constexpr int phases = 4;
constexpr std::size_t most_cached_bytes = std::size_t{16} << 20;

std::vector<Font> system_fonts() {
  // A configuration of our own, which the application cannot replace under us.
  FcConfig* config = FC(FcInitLoadConfigAndFonts)();
  if (config == nullptr) return {};
  FcPattern* wanted = FC(FcNameParse)(reinterpret_cast<const FcChar8*>("sans-serif"));
  FC(FcConfigSubstitute)(config, wanted, FcMatchPattern);
  FC(FcDefaultSubstitute)(wanted);
  FcResult result = FcResultMatch;
  FcFontSet* sorted = FC(FcFontSort)(config, wanted, FcFalse, nullptr, &result);
  FC(FcPatternDestroy)(wanted);

  std::vector<Font> fonts;
  for (int i = 0; sorted != nullptr && i < sorted->nfont; ++i) {
    const FcPattern* pattern = sorted->fonts[i];
    const auto is = [&](const char* property) {
      FcBool value = FcFalse;
      FC(FcPatternGetBool)(pattern, property, 0, &value);
      return value == FcTrue;
    };
    Font font{.colored = is(FC_COLOR)};
    FcChar8* file = nullptr;
    FC(FcPatternGetString)(pattern, FC_FILE, 0, &file);
    FC(FcPatternGetInteger)(pattern, FC_INDEX, 0, &font.index);
    FC(FcPatternGetCharSet)(pattern, FC_CHARSET, 0, &font.characters);
    if (file == nullptr || font.characters == nullptr || !(font.colored || is(FC_OUTLINE))) continue;
    font.file = reinterpret_cast<const char*>(file);
    font.characters = FC(FcCharSetCopy)(font.characters);
    fonts.push_back(std::move(font));
  }
  if (sorted != nullptr) FC(FcFontSetDestroy)(sorted);
  FC(FcConfigDestroy)(config);
  return fonts;
}

void set_size(Font& font, int em) {
  if (std::exchange(font.em, em) == em) return;
  if (FT_IS_SCALABLE(font.face)) {
    FT(FT_Set_Pixel_Sizes)(font.face, 0, em);
  } else {
    FT(FT_Select_Size)(font.face, font.face->num_fixed_sizes - 1);
    font.scale = 1.0 * em / std::max<int>(1, font.face->size->metrics.y_ppem);
  }
  HB(hb_ft_font_changed)(font.shaper);
}

/// Empty for a space, and for what FreeType cannot draw.
Glyph render(const Font& font, unsigned id, int phase) {
  FT_Vector shift{phase * unit / phases, 0};
  FT(FT_Set_Transform)(font.face, nullptr, &shift);
  const FT_Int32 kind = font.colored ? FT_LOAD_COLOR : FT_LOAD_NO_BITMAP;
  const FT_Error error = FT(FT_Load_Glyph)(font.face, id, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT | kind);
  FT(FT_Set_Transform)(font.face, nullptr, nullptr);
  const FT_GlyphSlotRec& slot = *font.face->glyph;
  const FT_Bitmap& bitmap = slot.bitmap;
  const bool colored = bitmap.pixel_mode == FT_PIXEL_MODE_BGRA;
  if (error != 0 || bitmap.rows == 0 || bitmap.pitch <= 0 || !(colored || bitmap.pixel_mode == FT_PIXEL_MODE_GRAY))
    return {};

  const cv::Mat stored(static_cast<int>(bitmap.rows), static_cast<int>(bitmap.width), colored ? CV_8UC4 : CV_8UC1,
                       bitmap.buffer, bitmap.pitch);
  const auto scaled = [&](int length) { return cvRound(length * font.scale); };
  Glyph glyph{.corner = {scaled(slot.bitmap_left), -scaled(slot.bitmap_top)}};
  cv::resize(stored, glyph.pixels, {std::max(1, scaled(stored.cols)), std::max(1, scaled(stored.rows))}, 0, 0,
             font.scale < 1 ? cv::INTER_AREA : cv::INTER_LINEAR);
  return glyph;
}

/// FreeType leaves the glyphs of some colour fonts blank, such as COLRv1 and SVG.
bool can_draw(Font& font, char32_t character) {
  if (!font.colored || is_invisible(character)) return true;
  const auto [known, is_new] = font.drawable.try_emplace(character);
  if (is_new) {
    constexpr int any_size = 16;
    set_size(font, any_size);
    known->second = !render(font, FT(FT_Get_Char_Index)(font.face, character), 0).pixels.empty();
  }
  return known->second;
}

}

bool is_invisible(char32_t character) {
  const bool selects_variant =
      (character >= 0xFE00 && character <= 0xFE0F) || (character >= 0xE0100 && character <= 0xE01EF);
  return selects_variant || HB(hb_unicode_general_category)(HB(hb_unicode_funcs_get_default)(), character) ==
                                HB_UNICODE_GENERAL_CATEGORY_FORMAT;
}

Fonts::Fonts() : buffer_(HB(hb_buffer_create)()), fonts_(system_fonts()) {
  if (FT(FT_Init_FreeType)(&freetype_) != 0) throw std::bad_alloc();
}

bool Fonts::open(Font& font) {
  if (font.face == nullptr && !font.broken) {
    font.broken = FT(FT_New_Face)(freetype_, font.file.c_str(), font.index, &font.face) != 0;
    if (!font.broken) font.shaper = HB(hb_ft_font_create)(font.face, nullptr);
  }
  return !font.broken;
}

Font* Fonts::choose(std::u32string_view characters, bool emoji, Font* preferred) {
  const auto serves = [&](Font& font) {
    const auto has = [&](char32_t c) { return FC(FcCharSetHasChar)(font.characters, c) == FcTrue || is_invisible(c); };
    const auto draws = [&](char32_t c) { return can_draw(font, c); };
    return std::ranges::all_of(characters, has) && open(font) && std::ranges::all_of(characters, draws);
  };
  if (preferred != nullptr && preferred->colored == emoji && serves(*preferred)) return preferred;
  for (const bool colored : {emoji, !emoji})
    for (Font& font : fonts_)
      if (font.colored == colored && serves(font)) return &font;
  return nullptr;
}

void Fonts::shape(const std::u32string& text, const TextRun& run, int em, double& pen, std::vector<Glyph>& glyphs) {
  Font& font = *run.font;
  set_size(font, em);
  HB(hb_buffer_clear_contents)(buffer_);
  // The rest of the line is context, so that Arabic letters join across a change of font.
  HB(hb_buffer_add_utf32)(buffer_, reinterpret_cast<const std::uint32_t*>(text.data()), static_cast<int>(text.size()),
                          run.start, static_cast<int>(run.end - run.start));
  HB(hb_buffer_set_script)(buffer_, run.script);
  HB(hb_buffer_set_direction)(buffer_, run.level % 2 == 0 ? HB_DIRECTION_LTR : HB_DIRECTION_RTL);
  HB(hb_shape)(font.shaper, buffer_, nullptr, 0);

  unsigned count = 0;
  const hb_glyph_info_t* infos = HB(hb_buffer_get_glyph_infos)(buffer_, &count);
  const hb_glyph_position_t* places = HB(hb_buffer_get_glyph_positions)(buffer_, &count);
  const double to_pixels = font.scale / unit;
  for (unsigned i = 0; i < count; ++i) {
    const double x = pen + (places[i].x_offset * to_pixels);
    Glyph glyph = cached_glyph(font, infos[i].codepoint, cvFloor((x - std::floor(x)) * phases));
    glyph.corner += cv::Point(cvFloor(x), -cvRound(places[i].y_offset * to_pixels));
    if (!glyph.pixels.empty()) glyphs.push_back(std::move(glyph));
    pen += places[i].x_advance * to_pixels;
  }
}

Glyph Fonts::cached_glyph(const Font& font, unsigned id, int phase) {
  const std::tuple key{&font, font.em, id, phase};
  if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  if (cached_bytes_ > most_cached_bytes) {
    cache_.clear();
    cached_bytes_ = 0;
  }
  Glyph glyph = render(font, id, phase);
  constexpr std::size_t bookkeeping = 256;
  cached_bytes_ += bookkeeping + (glyph.pixels.total() * glyph.pixels.channels());
  cache_.emplace(key, glyph);
  return glyph;
}

}
