// WebP, still or animated, by libwebp.
#include <webp/demux.h>

#include "core/packed.hpp"
#include "io/pictures/decoder.hpp"
#include "io/pictures/exif.hpp"

#define LIBWEBP(name) SKERRY_FUNCTION_IN(libwebp(), name)

namespace skerry::io {
namespace {

/// It brings the decoder's library with it.
const SharedLibrary& libwebp() {
  static const SharedLibrary library(SKERRY_LIBWEBPDEMUX, "install libwebpdemux");
  return library;
}

class WebpDecoder : public PictureDecoder {
 public:
  explicit WebpDecoder(std::string_view bytes)
      : data_{unsigned_data(bytes), bytes.size()},
        chunks_(LIBWEBP(WebPDemuxInternal)(&data_, 0, nullptr, WEBP_DEMUX_ABI_VERSION), LIBWEBP(WebPDemuxDelete)) {
    if (!chunks_) fail_damaged("its chunks do not add up");
    size_ = checked_size(feature(WEBP_FF_CANVAS_WIDTH), feature(WEBP_FF_CANVAS_HEIGHT));
    if ((feature(WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG) == 0) return;
    // libwebp skips zeros as chunks that it does not know, and with them the frame that lay there.
    if (WebPChunkIterator zeros{}; LIBWEBP(WebPDemuxGetChunk)(chunks_.get(), "\0\0\0", 1, &zeros) != 0)
      fail_damaged("it has zeros where a frame should be");
    count_ = feature(WEBP_FF_FRAME_COUNT);
    double seconds = 0;
    for (int index = 0; index < count_; ++index) seconds += duration_of(index);
    rate_ = static_cast<double>(count_) / seconds;
  }

  Picture decode(std::int64_t index) override {
    errno = 0;
    return {.pixels = rate_ > 0 ? next_frame() : still(),
            .orientation = orientation_in_exif(chunk("EXIF")),
            .icc_profile = std::string(chunk("ICCP")),
            .duration = duration_of(static_cast<int>(index))};
  }

 private:
  std::uint32_t feature(WebPFormatFeature which) const { return LIBWEBP(WebPDemuxGetI)(chunks_.get(), which); }
  bool has_alpha() const { return (feature(WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG) != 0; }

  std::string_view chunk(const char* name) const {
    WebPChunkIterator found{};
    LIBWEBP(WebPDemuxGetChunk)(chunks_.get(), name, 1, &found);
    return as_text(found.chunk.bytes, found.chunk.size);
  }

  /// As in browsers, a hundredth of a second or less means a tenth.
  double duration_of(int index) const {
    WebPIterator frame{};
    LIBWEBP(WebPDemuxGetFrame)(chunks_.get(), index + 1, &frame);
    return (frame.duration <= 10 ? 100 : frame.duration) / 1000.0;
  }

  Image still() const {
    Image image(PixelFormat::of(has_alpha() ? Color::bgra : Color::bgr), size_);
    const auto decode_into = has_alpha() ? LIBWEBP(WebPDecodeBGRAInto) : LIBWEBP(WebPDecodeBGRInto);
    const auto stride = static_cast<int>(image.plane().stride);
    if (decode_into(data_.bytes, data_.size, image.row(0), image.tensor().bytes(), stride) == nullptr)
      fail_damaged_or_out_of_memory("its pixels cannot be decoded");
    return image;
  }

  Image next_frame() {
    const WebPAnimDecoderOptions options{.color_mode = MODE_BGRA};
    if (!animation_) animation_.reset(LIBWEBP(WebPAnimDecoderNewInternal)(&data_, &options, WEBP_DEMUX_ABI_VERSION));
    std::uint8_t* canvas = nullptr;
    if (int end = 0; LIBWEBP(WebPAnimDecoderGetNext)(animation_.get(), &canvas, &end) == 0)
      fail_damaged_or_out_of_memory("a frame cannot be decoded");
    return packed_copy(Image::view(PixelFormat::of(Color::bgra), size_, canvas), {});
  }

  WebPData data_;
  std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> chunks_;
  std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> animation_{nullptr, LIBWEBP(WebPAnimDecoderDelete)};
  Size size_;
};

}

std::unique_ptr<PictureDecoder> open_webp(PictureBytes& bytes, const DecodeOptions& /*options*/) {
  return std::make_unique<WebpDecoder>(bytes.all());
}

}
