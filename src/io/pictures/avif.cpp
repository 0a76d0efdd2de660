// AVIF, still or animated, by libavif.
#include <avif/avif.h>

#include <array>

#include "io/pictures/decoder.hpp"
#include "io/sources/tone_map.hpp"

#define LIBAVIF(name) SKERRY_FUNCTION_IN(libavif(), name)

namespace skerry::io {
namespace {

const SharedLibrary& libavif() {
  static const SharedLibrary library(SKERRY_LIBAVIF, "install libavif");
  return library;
}

/// Quarter turns against the clock come first, and then a mirror: 0 swaps top and bottom, and 1 left and right.
Orientation orientation_of(const avifImage& image) {
  constexpr std::array exif_of_quarters{1, 8, 3, 6};
  const bool turned = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0;
  Orientation orientation = Orientation::of_exif(exif_of_quarters[turned ? image.irot.angle % 4 : 0]);
  if ((image.transformFlags & AVIF_TRANSFORM_IMIR) != 0) {
    // The field's name differs between versions.
    const auto [axis] = image.imir;
    bool& mirror = axis == 0 ? orientation.mirror_y : orientation.mirror_x;
    mirror = !mirror;
  }
  return orientation;
}

/// Red, and alpha if there is one, of BGR or BGRA whose colours are equal.
Image as_gray(const Image& bgr) {
  const Tensor all = bgr.tensor();
  const int channels = bgr.format().channels - 2;
  Image gray(red_first(channels, all.dtype()), bgr.size());
  const Shape shape{bgr.height(), bgr.width(), channels};
  Tensor::view(all.dtype(), shape, all.data() + (2 * all.strides()[2]), all.strides())
      .copy_to(gray.tensor().reshaped(shape));
  return gray;
}

class AvifDecoder : public PictureDecoder {
 public:
  AvifDecoder(std::string_view bytes, const DecodeOptions& options)
      : decoder_(allocated(LIBAVIF(avifDecoderCreate)()), LIBAVIF(avifDecoderDestroy)) {
    decoder_->maxThreads = options.threads;
    // Older writers leave out boxes that the pixels do not need.
    decoder_->strictFlags = AVIF_STRICT_DISABLED;
    decoder_->imageDimensionLimit = 0;
    decoder_->ignoreExif = AVIF_TRUE;
    decoder_->ignoreXMP = AVIF_TRUE;
    check(LIBAVIF(avifDecoderSetIOMemory)(decoder_.get(), unsigned_data(bytes), bytes.size()));
    const avifResult parsed = LIBAVIF(avifDecoderParse)(decoder_.get());
    // libavif has one code for both, and a limit of its own that is a little higher.
    if (parsed == AVIF_RESULT_BMFF_PARSE_FAILED)
      fail("it is damaged or cut short, or over the limit of {} million pixels ({})", in_millions(max_picture_pixels),
           cause_of(parsed));
    check(parsed);
    checked_size(decoder_->image->width, decoder_->image->height);
    decoder_->imageSizeLimit = max_picture_pixels;
    count_ = decoder_->imageCount;
    if (count_ > 1) rate_ = decoder_->duration > 0 ? static_cast<double>(count_) / decoder_->duration : default_rate;
  }

  Picture decode(std::int64_t /*index*/) override {
    check(LIBAVIF(avifDecoderNextImage)(decoder_.get()));
    const avifImage& image = *decoder_->image;
    const bool alpha = image.alphaPlane != nullptr;
    const bool deep = image.depth > 8;
    const Image pixels(PixelFormat::of(alpha ? Color::bgra : Color::bgr, deep ? DType::u16 : DType::u8),
                       checked_size(image.width, image.height));
    avifRGBImage target{};
    LIBAVIF(avifRGBImageSetDefaults)(&target, &image);
    target.depth = deep ? 16 : 8;
    target.format = alpha ? AVIF_RGB_FORMAT_BGRA : AVIF_RGB_FORMAT_BGR;
    target.pixels = pixels.row(0);
    target.rowBytes = pixels.plane().stride;
    const avifResult converted = LIBAVIF(avifImageYUVToRGB)(&image, &target);
    if (converted != AVIF_RESULT_OK)
      fail("libavif cannot convert its colours ({}); convert it to PNG", cause_of(converted));
    // FFmpeg numbers these as the standard does.
    const auto transfer = static_cast<AVColorTransferCharacteristic>(image.transferCharacteristics);
    return {.pixels = image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400 && !is_hdr(transfer) ? as_gray(pixels) : pixels,
            .orientation = orientation_of(image),
            .icc_profile = std::string(as_text(image.icc.data, image.icc.size)),
            .duration = decoder_->imageTiming.duration,
            .transfer = transfer,
            .primaries = static_cast<AVColorPrimaries>(image.colorPrimaries)};
  }

 private:
  std::string cause_of(avifResult result) const {
    return decoder_->diag.error[0] != '\0' ? decoder_->diag.error : LIBAVIF(avifResultToString)(result);
  }
  void check(avifResult result) const {
    if (result == AVIF_RESULT_OUT_OF_MEMORY) throw std::bad_alloc();
    if (result == AVIF_RESULT_NO_CODEC_AVAILABLE) fail("this libavif has no AV1 decoder; install one with dav1d");
    if (result != AVIF_RESULT_OK) fail_damaged(cause_of(result));
  }

  std::unique_ptr<avifDecoder, void (*)(avifDecoder*)> decoder_;
};

}

std::unique_ptr<PictureDecoder> open_avif(PictureBytes& bytes, const DecodeOptions& options) {
  return std::make_unique<AvifDecoder>(bytes.all(), options);
}

}
