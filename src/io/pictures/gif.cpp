// GIF, by giflib. That gives each frame's indices; they are put together here as Pillow does it.
#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/packed.hpp"
#include "io/pictures/canvas.hpp"
#include "io/pictures/decoder.hpp"

#define GIFLIB(name) SKERRY_FUNCTION_IN(giflib(), name)

namespace skerry::io {
namespace {

const SharedLibrary& giflib() {
  static const SharedLibrary library(SKERRY_LIBGIF, "install giflib");
  return library;
}

using Bgra = std::array<std::uint8_t, 4>;

/// One pass over a file's frames.
class Records {
 public:
  explicit Records(std::string_view bytes) : rest_(bytes) {
    const auto on_read = [](GifFileType* gif, GifByteType* target, int wanted) {
      auto& rest = *static_cast<std::string_view*>(gif->UserData);
      const std::size_t count = rest.copy(reinterpret_cast<char*>(target), wanted);
      rest.remove_prefix(count);
      return static_cast<int>(count);
    };
    int error = 0;
    gif_ = GIFLIB(DGifOpen)(&rest_, on_read, &error);
    if (gif_ == nullptr) fail_with(error);
  }
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records() { close_(gif_, nullptr); }

  const GifFileType& file() const { return *gif_; }
  bool at_last_byte() const { return rest_.empty(); }

  /// Goes up to the next frame's pixels. Nothing at the end.
  std::optional<GraphicsControlBlock> next() {
    GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
    for (GifRecordType record{}; record != IMAGE_DESC_RECORD_TYPE;) {
      check(GIFLIB(DGifGetRecordType)(gif_, &record));
      if (record == TERMINATE_RECORD_TYPE) return std::nullopt;
      if (record != EXTENSION_RECORD_TYPE) continue;
      int code = 0;
      GifByteType* block = nullptr;
      check(GIFLIB(DGifGetExtension)(gif_, &code, &block));
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr) GIFLIB(DGifExtensionToGCB)(*block, block + 1, &control);
      while (block != nullptr) check(GIFLIB(DGifGetExtensionNext)(gif_, &block));
    }
    check(GIFLIB(DGifGetImageHeader)(gif_));
    return control;
  }

  void skip_pixels() {
    int bits = 0;
    GifByteType* block = nullptr;
    check(GIFLIB(DGifGetCode)(gif_, &bits, &block));
    while (block != nullptr) check(GIFLIB(DGifGetCodeNext)(gif_, &block));
  }

  Image read_indices() {
    Image indices(PixelFormat::of(Color::gray), checked_size(gif_->Image.Width, gif_->Image.Height));
    const auto read_rows = [&](int first, int step) {
      for (int y = first; y < indices.height(); y += step)
        check(GIFLIB(DGifGetLine)(gif_, indices.row(y), indices.width()));
    };
    read_rows(0, gif_->Image.Interlace ? 8 : 1);
    for (int step = 8; gif_->Image.Interlace && step > 1; step /= 2) read_rows(step / 2, step);
    return indices;
  }

 private:
  [[noreturn]] static void fail_with(int error) {
    const char* text = GIFLIB(GifErrorString)(error);
    fail_damaged(text != nullptr ? text : "its frames cannot be read");
  }
  void check(int status) const {
    if (status == GIF_ERROR) fail_with(gif_->Error);
  }

  std::string_view rest_;
  decltype(&DGifCloseFile) close_ = GIFLIB(DGifCloseFile);
  GifFileType* gif_ = nullptr;
};

/// As in browsers, a hundredth of a second or less means a tenth.
double duration_of(const GraphicsControlBlock& control) {
  return (control.DelayTime < 2 ? 10 : control.DelayTime) / 100.0;
}

/// Without a palette, indices are levels of gray.
std::array<Bgra, 256> palette_of(const GifFileType& gif, int transparent) {
  const ColorMapObject* map = gif.Image.ColorMap != nullptr ? gif.Image.ColorMap : gif.SColorMap;
  std::array<Bgra, 256> palette{};
  for (int i = 0; i < 256; ++i) {
    const auto gray = static_cast<std::uint8_t>(map == nullptr ? i : 0);
    const GifColorType color = map != nullptr && i < map->ColorCount ? map->Colors[i] : GifColorType{gray, gray, gray};
    palette[i] = {color.Blue, color.Green, color.Red, static_cast<std::uint8_t>(i == transparent ? 0 : 255)};
  }
  return palette;
}

class GifDecoder : public PictureDecoder {
 public:
  GifDecoder(std::string_view bytes, const DecodeOptions& options) : records_(bytes) {
    if (!options.first_only) count_frames(bytes);
  }

  Picture decode(std::int64_t index) override {
    const std::optional<GraphicsControlBlock> control = records_.next();
    if (!control) fail("it holds no frame");
    const GifFileType& gif = records_.file();
    const int transparent = control->TransparentColor;
    std::array<Bgra, 256> palette = palette_of(gif, transparent);
    if (index == 0) start_canvas(palette[std::max(transparent, 0)]);
    // Only the first frame can make an animation transparent.
    if (index == 0) has_alpha_ = transparent >= 0;
    if (!has_alpha_) palette = palette_of(gif, NO_TRANSPARENT_COLOR);
    if (control->DisposalMode != DISPOSAL_UNSPECIFIED) disposal_ = control->DisposalMode;
    if (restored_) restored_->first.copy_to(restored_->second);
    restored_.reset();

    const Image indices = records_.read_indices();
    const Size visible{std::min(indices.width(), canvas_->width() - gif.Image.Left),
                       std::min(indices.height(), canvas_->height() - gif.Image.Top)};
    if (visible.width > 0 && visible.height > 0) {
      const Image ground = part_of(*canvas_, gif.Image.Left, gif.Image.Top, visible);
      const bool clears = disposal_ == DISPOSE_BACKGROUND;
      if (clears || (disposal_ > DISPOSE_BACKGROUND && (index > 0 || has_alpha_)))
        restored_ = {packed_copy(ground, {}), ground};
      if (clears) fill(restored_->first, &palette[transparent >= 0 ? transparent : gif.SBackGroundColor]);
      for (int y = 0; y < visible.height; ++y)
        for (int x = 0; x < visible.width; ++x)
          if (const int color = indices.row(y)[x]; color != transparent) ground.row<Bgra>(y)[x] = palette[color];
    }
    return {.pixels = packed_copy(*canvas_, {}), .duration = duration_of(*control)};
  }

 private:
  void count_frames(std::string_view bytes) {
    count_ = 0;
    double seconds = 0;
    try {
      Records records(bytes);
      while (const std::optional<GraphicsControlBlock> control = records.next()) {
        records.skip_pixels();
        ++count_;
        seconds += duration_of(*control);
        // Some writers leave out the end mark. In an animation, that cannot be told from a cut.
        if (count_ == 1 && control->DelayTime == 0 && records.at_last_byte()) break;
      }
    } catch (const Error&) {
      ++count_;
      seconds += duration_of({});
    }
    if (count_ == 0) fail("it holds no frame");
    rate_ = static_cast<double>(count_) / seconds;
  }

  /// It grows to hold the first frame, since some writers state no size.
  void start_canvas(Bgra color) {
    const GifFileType& gif = records_.file();
    const Size size = checked_size(std::max(gif.SWidth, gif.Image.Left + gif.Image.Width),
                                   std::max(gif.SHeight, gif.Image.Top + gif.Image.Height));
    fill(canvas_.emplace(PixelFormat::of(Color::bgra), size), &color);
  }

  Records records_;
  std::optional<Image> canvas_;
  bool has_alpha_ = false;
  int disposal_ = DISPOSAL_UNSPECIFIED;
  /// What the last frame leaves behind, and its place on the canvas.
  std::optional<std::pair<Image, Image>> restored_;
};

}

std::unique_ptr<PictureDecoder> open_gif(PictureBytes& bytes, const DecodeOptions& options) {
  return std::make_unique<GifDecoder>(bytes.all(), options);
}

}
