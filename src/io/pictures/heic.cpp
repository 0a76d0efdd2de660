// HEIC, by libheif, which puts its tiles together, crops it and turns it upright.
#include <libheif/heif.h>

#include <algorithm>
#include <vector>

#include "io/pictures/colors.hpp"
#include "io/pictures/decoder.hpp"
#include "io/pictures/exif.hpp"

#define LIBHEIF(name) SKERRY_FUNCTION_IN(libheif(), name)

namespace skerry::io {
namespace {

const SharedLibrary& libheif() {
  static const SharedLibrary library(SKERRY_LIBHEIF, "install libheif");
  return library;
}

void check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  if (error.subcode == heif_suberror_Security_limit_exceeded)
    fail("it is over the limit of {} million pixels, or over one of libheif's ({}); scale it down first",
         in_millions(max_picture_pixels), error.message);
  if (error.code == heif_error_Memory_allocation_error) throw std::bad_alloc();
  if (error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype)
    fail("this libheif cannot decode it ({}); install its HEVC decoder, or convert the picture", error.message);
  fail_damaged_or_out_of_memory(error.message);
}

std::string icc_profile_of(const heif_image_handle* item) {
  std::string profile(LIBHEIF(heif_image_handle_get_raw_color_profile_size)(item), '\0');
  if (!profile.empty()) check(LIBHEIF(heif_image_handle_get_raw_color_profile)(item, profile.data()));
  return profile;
}

/// libheif does not tell how it would turn a picture, but phones repeat that in EXIF.
Orientation exif_orientation_of(const heif_image_handle* item) {
  constexpr std::size_t offset_bytes = 4;
  heif_item_id id = 0;
  if (LIBHEIF(heif_image_handle_get_list_of_metadata_block_IDs)(item, "Exif", &id, 1) == 0) return {};
  std::string exif(LIBHEIF(heif_image_handle_get_metadata_size)(item, id), '\0');
  check(LIBHEIF(heif_image_handle_get_metadata)(item, id, exif.data()));
  return orientation_in_exif(exif.erase(0, offset_bytes));
}

Image pixels_of(const heif_image_handle* item, bool upright) {
  Size shown = checked_size(LIBHEIF(heif_image_handle_get_width)(item), LIBHEIF(heif_image_handle_get_height)(item));
  const bool alpha = LIBHEIF(heif_image_handle_has_alpha_channel)(item) != 0;
  const bool deep = LIBHEIF(heif_image_handle_get_luma_bits_per_pixel)(item) > 8;
  heif_chroma layout = alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
  if (deep) layout = alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
  const std::shared_ptr<heif_decoding_options> options(allocated(LIBHEIF(heif_decoding_options_alloc)()),
                                                       LIBHEIF(heif_decoding_options_free));
  options->ignore_transformations = upright ? 0 : 1;
  heif_image* decoded = nullptr;
  check(LIBHEIF(heif_decode_image)(item, &decoded, heif_colorspace_RGB, layout, options.get()));
  const std::shared_ptr<heif_image> owner(decoded, LIBHEIF(heif_image_release));
  constexpr heif_channel all = heif_channel_interleaved;
  Size size = checked_size(LIBHEIF(heif_image_get_width)(decoded, all), LIBHEIF(heif_image_get_height)(decoded, all));
  if (!upright) {
    // With the turn, libheif leaves out the crop that takes off the encoder's padding.
    if (shown.width > size.width || shown.height > size.height) std::swap(shown.width, shown.height);
    size = {std::min(size.width, shown.width), std::min(size.height, shown.height)};
  }
  int stride = 0;
  std::uint8_t* data = LIBHEIF(heif_image_get_plane)(decoded, all, &stride);
  Image image = Image::view(red_first(alpha ? 4 : 3, deep ? DType::u16 : DType::u8), size, data, stride, owner);
  if (deep) widen_to_16_bits(image, LIBHEIF(heif_image_get_bits_per_pixel_range)(decoded, all));
  if (alpha && LIBHEIF(heif_image_handle_is_premultiplied_alpha)(item) != 0) divide_by_alpha(image);
  return image;
}

class HeicDecoder : public PictureDecoder {
 public:
  HeicDecoder(std::string_view bytes, const DecodeOptions& options)
      : context_(allocated(LIBHEIF(heif_context_alloc)()), LIBHEIF(heif_context_free)), upright_(options.upright) {
    heif_context* context = context_.get();
    LIBHEIF(heif_context_set_max_decoding_threads)(context, options.threads > 1 ? options.threads : 0);
    check(LIBHEIF(heif_context_read_from_memory_without_copy)(context, bytes.data(), bytes.size(), nullptr));
    heif_item_id primary = 0;
    check(LIBHEIF(heif_context_get_primary_image_ID)(context, &primary));
    items_.resize(LIBHEIF(heif_context_get_number_of_top_level_images)(context));
    LIBHEIF(heif_context_get_list_of_top_level_image_IDs)(context, items_.data(), static_cast<int>(items_.size()));
    std::erase(items_, primary);
    items_.insert(items_.begin(), primary);
    count_ = std::ssize(items_);
  }

  Picture decode(std::int64_t index) override {
    errno = 0;
    heif_image_handle* item = nullptr;
    check(LIBHEIF(heif_context_get_image_handle)(context_.get(), items_[index], &item));
    const std::shared_ptr<heif_image_handle> owner(item, LIBHEIF(heif_image_handle_release));
    // What is decoded is the picture before its crop. A grid states its size once more, and must not exceed this.
    const Size stored =
        checked_size(LIBHEIF(heif_image_handle_get_ispe_width)(item), LIBHEIF(heif_image_handle_get_ispe_height)(item));
    LIBHEIF(heif_context_set_maximum_image_size_limit)(context_.get(),
                                                       std::max({stored.width + 1, stored.height + 1, longest_tile}));
    Picture picture{pixels_of(item, upright_), upright_ ? Orientation{} : exif_orientation_of(item),
                    icc_profile_of(item)};
    heif_color_profile_nclx* colors = nullptr;
    if (LIBHEIF(heif_image_handle_get_nclx_color_profile)(item, &colors).code == heif_error_Ok) {
      picture.transfer = static_cast<AVColorTransferCharacteristic>(colors->transfer_characteristics);
      picture.primaries = static_cast<AVColorPrimaries>(colors->color_primaries);
      LIBHEIF(heif_nclx_color_profile_free)(colors);
    }
    return picture;
  }

 private:
  static constexpr int longest_tile = 4096;

  std::unique_ptr<heif_context, void (*)(heif_context*)> context_;
  bool upright_;
  std::vector<heif_item_id> items_;
};

}

std::unique_ptr<PictureDecoder> open_heic(PictureBytes& bytes, const DecodeOptions& options) {
  static const heif_error started = LIBHEIF(heif_init)(nullptr);
  check(started);
  errno = 0;
  return std::make_unique<HeicDecoder>(bytes.all(), options);
}

}
