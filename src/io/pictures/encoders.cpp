#include "io/pictures/encoders.hpp"

#include "io/pictures/exif.hpp"
#include "io/pictures/libjpeg.hpp"
#include "io/pictures/libpng.hpp"

namespace skerry::io {
namespace {

/// A profile's header names the colour model that it describes.
std::string_view profile_for(const Image& picture, const PictureTags& tags) {
  constexpr std::size_t model_at = 16;
  const std::string_view model = picture.format().channels == 1 ? "GRAY" : "RGB ";
  return tags.icc_profile.size() > model_at && tags.icc_profile.substr(model_at).starts_with(model) ? tags.icc_profile
                                                                                                    : "";
}

/// Has libjpeg write into a string that grows.
struct JpegDestination : jpeg_destination_mgr {
  JpegDestination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr codec) { grow(codec); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr codec) {
      auto& self = *static_cast<JpegDestination*>(codec->dest);
      self.bytes.resize(self.bytes.size() - self.free_in_buffer);
    };
  }

  static boolean grow(j_compress_ptr codec) {
    auto& self = *static_cast<JpegDestination*>(codec->dest);
    const std::size_t used = self.bytes.size();
    self.free_in_buffer = std::max<std::size_t>(used, 1 << 14);
    self.bytes.resize(used + self.free_in_buffer);
    self.next_output_byte = reinterpret_cast<JOCTET*>(self.bytes.data() + used);
    return TRUE;
  }

  std::string bytes;
};

}

std::string encode_png(const Image& picture, const PictureTags& tags) {
  const auto on_error = [](png_structp /*png*/, const char* text) { fail("cannot encode it: {}", text); };
  png_structp png =
      allocated(LIBPNG(png_create_write_struct)(PNG_LIBPNG_VER_STRING, nullptr, on_error, ignore_png_warning));
  png_infop info = LIBPNG(png_create_info_struct)(png);
  const std::shared_ptr<void> closer(nullptr, [&](void*) { LIBPNG(png_destroy_write_struct)(&png, &info); });
  std::string bytes;
  const auto on_write = [](png_structp to, png_bytep data, std::size_t count) {
    static_cast<std::string*>(LIBPNG(png_get_io_ptr)(to))->append(as_text(data, count));
  };
  LIBPNG(png_set_write_fn)(png, &bytes, on_write, [](png_structp /*png*/) {});
  LIBPNG(png_set_user_limits)(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  // Then a profile that libpng finds fault with is left out.
  LIBPNG(png_set_benign_errors)(png, 1);
  LIBPNG(png_set_option)(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  // With a predictor, the fastest level packs a photograph better than the slowest does without.
  LIBPNG(png_set_compression_level)(png, 1);
  LIBPNG(png_set_filter)(png, 0, PNG_FILTER_UP);

  const PixelFormat& format = picture.format();
  const int colors = format.channels == 4 ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB;
  LIBPNG(png_set_IHDR)(png, allocated(info), picture.width(), picture.height(), format.dtype == DType::u16 ? 16 : 8,
                       format.channels == 1 ? PNG_COLOR_TYPE_GRAY : colors, PNG_INTERLACE_NONE, 0, 0);
  if (const std::string_view profile = profile_for(picture, tags); !profile.empty())
    LIBPNG(png_set_iCCP)(png, info, "ICC profile", 0, unsigned_data(profile), profile.size());
  if (std::string exif = exif_of(tags.orientation); tags.orientation != Orientation{})
    LIBPNG(png_set_eXIf_1)(png, info, exif.size(), reinterpret_cast<png_bytep>(exif.data()));
  LIBPNG(png_write_info)(png, info);
  LIBPNG(png_set_swap)(png);
  if (format.color == Color::bgr || format.color == Color::bgra) LIBPNG(png_set_bgr)(png);
  for (int y = 0; y < picture.height(); ++y) LIBPNG(png_write_row)(png, picture.row(y));
  LIBPNG(png_write_end)(png, nullptr);
  return bytes;
}

std::string encode_jpeg(const Image& picture, const PictureTags& tags, int quality, bool full_chroma) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{.err = LIBJPEG(jpeg_std_error)(&errors)};
  errors.error_exit = [](j_common_ptr failed) { fail("cannot encode it: {}", last_jpeg_message(failed)); };
  errors.emit_message = [](j_common_ptr /*codec*/, int /*level*/) {};
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> closer(&codec, LIBJPEG(jpeg_destroy_compress));
  LIBJPEG(jpeg_CreateCompress)(&codec, JPEG_LIB_VERSION, sizeof codec);
  JpegDestination destination;
  codec.dest = &destination;
  codec.image_width = picture.width();
  codec.image_height = picture.height();
  codec.input_components = picture.format().channels;
  codec.in_color_space = codec.input_components == 1 ? JCS_GRAYSCALE : JCS_EXT_BGR;
  LIBJPEG(jpeg_set_defaults)(&codec);
  LIBJPEG(jpeg_set_quality)(&codec, quality, TRUE);
  if (full_chroma) codec.comp_info->h_samp_factor = codec.comp_info->v_samp_factor = 1;
  LIBJPEG(jpeg_start_compress)(&codec, TRUE);
  if (const std::string exif = std::string(exif_prefix) + exif_of(tags.orientation); tags.orientation != Orientation{})
    LIBJPEG(jpeg_write_marker)(&codec, JPEG_APP0 + 1, unsigned_data(exif), exif.size());
  if (const std::string_view profile = profile_for(picture, tags); !profile.empty())
    LIBJPEG(jpeg_write_icc_profile)(&codec, unsigned_data(profile), profile.size());
  for (int y = 0; y < picture.height(); ++y) {
    JSAMPROW row = picture.row(y);
    LIBJPEG(jpeg_write_scanlines)(&codec, &row, 1);
  }
  LIBJPEG(jpeg_finish_compress)(&codec);
  return std::move(destination.bytes);
}

}
