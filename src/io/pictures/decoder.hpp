// The decoders of still pictures and animations. Each format has a file, which loads its library on first use.
#pragma once

#include <cerrno>
#include <functional>
#include <memory>
#include <string>

#include "core/fail.hpp"
#include "core/shared_library.hpp"
#include "io/limits.hpp"
#include "io/pictures/picture_bytes.hpp"
#include "io/sources/orientation.hpp"

namespace skerry::io {

/// A page or a frame, as its file holds it.
struct Picture {
  /// Planar YUV, gray, `plain` for gray with alpha, or RGB or BGR with or without alpha. Alpha is not premultiplied.
  Image pixels;
  Orientation orientation;
  std::string icc_profile;
  /// For how many seconds an animation shows it.
  double duration = 0;
  /// How many bits of a `u16` are used, from the low end.
  int bits = 16;
  /// Whether the format says that a float of 1 is white. Otherwise the values must show it.
  bool white_is_one = false;
  /// Of a JPEG that can be decoded smaller: its full size as stored, and by how much it was.
  std::optional<std::pair<Size, int>> shrunk;
  /// Of an AVIF or a HEIC, which may be HDR.
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
};

struct DecodeOptions {
  /// Spares looking for the other pages or frames.
  bool first_only = false;
  bool upright = true;
  int threads = 1;
  /// By how much the sides of a JPEG of this size may shrink: 1, 2, 4 or 8. Without it, JPEGs stay whole.
  std::function<int(Size)> shrink_factor;
};

/// Its errors leave it to the caller to name the file.
class PictureDecoder {
 public:
  virtual ~PictureDecoder() = default;

  /// Pages or frames. Where the file breaks off, the first that is lost counts too, and throws when it is decoded.
  std::int64_t count() const { return count_; }
  /// An animation's frames per second. Pages have 0.
  double rate() const { return rate_; }
  /// An animation's frames must be decoded in order, and none after one that has failed.
  virtual Picture decode(std::int64_t index) = 0;

 protected:
  std::int64_t count_ = 1;
  double rate_ = 0;
};

/// The bytes must outlive the decoder.
using OpenDecoder = std::unique_ptr<PictureDecoder> (*)(PictureBytes& bytes, const DecodeOptions& options);

/// So many of a file's first bytes hold its signature.
inline constexpr int signature_bytes = 64;
/// The decoder for a file that starts so, or null.
OpenDecoder decoder_by_signature(std::string_view start);
/// The same, or else FFmpeg's if that knows the file as a picture. Null for a video, and for anything else.
OpenDecoder decoder_for(const PictureBytes& bytes);

std::unique_ptr<PictureDecoder> open_avif(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_gif(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_heic(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_jpeg(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_jpeg2000(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_pfm(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_png(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_tiff(PictureBytes& bytes, const DecodeOptions& options);
std::unique_ptr<PictureDecoder> open_webp(PictureBytes& bytes, const DecodeOptions& options);
/// BMP, PPM, TGA, EXR, DPX and the other formats that have no library here.
std::unique_ptr<PictureDecoder> open_with_ffmpeg(PictureBytes& bytes, const DecodeOptions& options);

/// Such a video is one JPEG after another, of any size, which only its name may show.
inline bool is_mjpeg(std::string_view extension) { return extension == ".mjpeg" || extension == ".mjpg"; }
/// Whether this is one of FFmpeg's readers of pictures.
bool reads_pictures(const AVInputFormat& format);

[[noreturn]] inline void fail_damaged(std::string_view cause) { fail("it is damaged or cut short ({})", cause); }

/// For the libraries that have one error for damage and for a lack of memory. Clear `errno` before calling them.
[[noreturn]] inline void fail_damaged_or_out_of_memory(std::string_view cause) {
  if (errno == ENOMEM) throw std::bad_alloc();
  fail_damaged(cause);
}

/// The size, once it is known to be within the limit on pixels.
inline Size checked_size(std::uint32_t width, std::uint32_t height) {
  if (width == 0 || height == 0 || width > INT32_MAX || height > INT32_MAX)
    fail_damaged(fmt::format("it claims to be {}x{}", width, height));
  check_pixels(width, height, max_picture_pixels);
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// Gray, gray with alpha, RGB or RGBA.
inline PixelFormat red_first(int channels, DType dtype) {
  if (channels < 3) return PixelFormat::plain(channels, dtype);
  return PixelFormat::of(channels == 3 ? Color::rgb : Color::rgba, dtype);
}

}
