#include "io/pictures/png.hpp"

#include <cstring>

#include "io/pictures/exif.hpp"
#include "io/pictures/libpng.hpp"

namespace skerry::io {
namespace {

void on_read(png_structp png, png_bytep target, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(LIBPNG(png_get_io_ptr)(png));
  if (count > rest.size()) fail_damaged("it ends too soon");
  std::memcpy(target, rest.data(), count);
  rest.remove_prefix(count);
}

Image read_pixels(png_structp png, png_infop info) {
  const Size size = checked_size(LIBPNG(png_get_image_width)(png, info), LIBPNG(png_get_image_height)(png, info));
  LIBPNG(png_set_expand)(png);
  LIBPNG(png_set_bgr)(png);
  LIBPNG(png_set_swap)(png);
  const int passes = LIBPNG(png_set_interlace_handling)(png);
  LIBPNG(png_read_update_info)(png, info);
  const int channels = LIBPNG(png_get_channels)(png, info);
  PixelFormat format = red_first(channels, LIBPNG(png_get_bit_depth)(png, info) == 16 ? DType::u16 : DType::u8);
  if (channels >= 3) format.color = channels == 3 ? Color::bgr : Color::bgra;
  Image image(format, size);
  for (int pass = 0; pass < passes; ++pass)
    for (int y = 0; y < size.height; ++y) LIBPNG(png_read_row)(png, image.row(y), nullptr);
  return image;
}

}

Picture read_png(std::string_view bytes, bool verify) {
  const auto on_error = [](png_structp /*png*/, const char* text) { fail_damaged(text); };
  png_structp png =
      allocated(LIBPNG(png_create_read_struct)(PNG_LIBPNG_VER_STRING, nullptr, on_error, ignore_png_warning));
  png_infop info = LIBPNG(png_create_info_struct)(png);
  const std::shared_ptr<void> closer(nullptr, [&](void*) { LIBPNG(png_destroy_read_struct)(&png, &info, nullptr); });
  LIBPNG(png_set_read_fn)(png, &bytes, on_read);
  LIBPNG(png_set_user_limits)(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  // Tools that edit metadata often leave its checksum wrong.
  LIBPNG(png_set_crc_action)(png, verify ? PNG_CRC_ERROR_QUIT : PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
#ifdef PNG_IGNORE_ADLER32
  // The chunks' own checksums cover the same bytes. Later builds of libpng lack this option.
  LIBPNG(png_set_option)(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
  // Nothing reads the texts, and packed ones can fill gigabytes.
  LIBPNG(png_set_keep_unknown_chunks)(png, PNG_HANDLE_CHUNK_NEVER, reinterpret_cast<png_const_bytep>("zTXt\0iTXt"), 2);
  LIBPNG(png_read_info)(png, allocated(info));
  Picture picture{read_pixels(png, info)};
  try {
    // EXIF may follow the pixels.
    LIBPNG(png_read_end)(png, info);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the pixels are whole, and have passed their checksum.
  }
  png_bytep data = nullptr;
  png_uint_32 size = 0;
  if (LIBPNG(png_get_eXIf_1)(png, info, &size, &data) != 0)
    picture.orientation = orientation_in_exif(as_text(data, size));
  char* name = nullptr;
  if (int compression = 0; LIBPNG(png_get_iCCP)(png, info, &name, &compression, &data, &size) != 0)
    picture.icc_profile = as_text(data, size);
  return picture;
}

}
