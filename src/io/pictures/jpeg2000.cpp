// JPEG 2000, as a file or a bare codestream, by OpenJPEG.
#include <openjpeg.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/pictures/colors.hpp"
#include "io/pictures/decoder.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#define OPENJPEG(name) SKERRY_FUNCTION_IN(openjpeg(), name)

namespace skerry::io {
namespace {

const SharedLibrary& openjpeg() {
  static const SharedLibrary library(SKERRY_LIBOPENJP2, "install OpenJPEG (libopenjp2)");
  return library;
}

/// As in Pillow, samples are made unsigned and shifted to the top of their element.
template <class T>
void interleave(const opj_image_t& from, const Image& to) {
  const int channels = to.format().channels;
  for (int c = 0; c < channels; ++c) {
    const opj_image_comp_t& component = from.comps[c];
    const std::uint32_t offset = component.sgnd != 0 ? 1U << (component.prec - 1) : 0;
    for (int y = 0; y < to.height(); ++y) {
      const std::size_t row = std::min(y * from.comps->dy / component.dy, component.h - 1);
      for (int x = 0; x < to.width(); ++x) {
        const std::size_t column = std::min(x * from.comps->dx / component.dx, component.w - 1);
        const std::uint32_t sample = component.data[(row * component.w) + column] + offset;
        to.row<T>(y)[(x * channels) + c] = sample << (32 - component.prec) >> (32 - (8 * sizeof(T)));
      }
    }
  }
  const bool unnamed = from.color_space == OPJ_CLRSPC_UNSPECIFIED || from.color_space == OPJ_CLRSPC_UNKNOWN;
  if (channels < 3 || !(from.color_space == OPJ_CLRSPC_SYCC || (unnamed && from.comps[1].dx > from.comps->dx))) return;
  constexpr float most = std::numeric_limits<T>::max();
  const auto level = [&](float value) { return static_cast<T>(std::lround(std::clamp(value, 0.F, most))); };
  for (int y = 0; y < to.height(); ++y) {
    T* pixel = to.row<T>(y);
    for (int x = 0; x < to.width(); ++x, pixel += channels) {
      const float luma = pixel[0];
      const float blue = pixel[1] - ((most + 1) / 2);
      const float red = pixel[2] - ((most + 1) / 2);
      pixel[0] = level(luma + (1.402F * red));
      pixel[1] = level(luma - (0.344136F * blue) - (0.714136F * red));
      pixel[2] = level(luma + (1.772F * blue));
    }
  }
}

void check_channels(std::uint32_t count) {
  if (count > 4) fail("it has {} channels, and a picture at most 4; save it as .npy", count);
}

/// OpenJPEG takes memory for each channel of each tile as it reads the header, which may be any amount.
void check_stated_channels(std::string_view file) {
  constexpr std::size_t count_at = 40;
  const std::size_t start = file.find("\xff\x4f\xff\x51");
  if (start != std::string_view::npos && start + count_at + 2 <= file.size())
    check_channels(AV_RB16(&file[start + count_at]));
}

/// Cut between two tiles, it decodes without an error. Only an end mark after the last tile shows that it is whole.
bool has_end_mark(std::string_view file) {
  using namespace std::string_view_literals;
  return file.find("\xff\xd9", file.rfind("\xff\x90\0\x0a"sv)) != std::string_view::npos;
}

Image pixels_of(const opj_image_t& image) {
  check_channels(image.numcomps);
  const std::span components(image.comps, image.numcomps);
  for (const opj_image_comp_t& each : components)
    if (each.data == nullptr || each.w == 0 || each.h == 0 || each.prec == 0 || each.prec > 32)
      fail_damaged("a channel is missing");
  if (image.color_space == OPJ_CLRSPC_EYCC) fail("its colours are e-sYCC, which cannot be read; convert it to RGB");
  const bool deep = std::ranges::any_of(components, [](const opj_image_comp_t& each) { return each.prec > 8; });
  const auto channels = static_cast<int>(image.numcomps);
  Image pixels(red_first(channels, deep ? DType::u16 : DType::u8), checked_size(image.comps->w, image.comps->h));
  (deep ? interleave<std::uint16_t> : interleave<std::uint8_t>)(image, pixels);
  return image.color_space == OPJ_CLRSPC_CMYK && channels == 4 ? bgr_of_cmyk(pixels, false) : pixels;
}

class Jpeg2000Decoder : public PictureDecoder {
 public:
  Jpeg2000Decoder(std::string_view bytes, int threads) : bytes_(bytes), threads_(threads) {}

  Picture decode(std::int64_t /*index*/) override {
    check_stated_channels(bytes_);
    errno = 0;
    const Handle stream = open_stream();
    const Handle codec(allocated(OPENJPEG(opj_create_decompress)(bytes_[0] == 0 ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K)),
                       OPENJPEG(opj_destroy_codec));
    const auto on_error = [](const char* text, void* first) {
      if (auto& kept = *static_cast<std::string*>(first); kept.empty()) kept = text;
    };
    OPENJPEG(opj_set_error_handler)(codec.get(), on_error, &error_);
    opj_dparameters_t parameters{};
    OPENJPEG(opj_set_default_decoder_parameters)(&parameters);
    check(OPENJPEG(opj_setup_decoder)(codec.get(), &parameters));
    if (threads_ > 1) OPENJPEG(opj_codec_set_threads)(codec.get(), threads_);
    opj_image_t* image = nullptr;
    const OPJ_BOOL has_header = OPENJPEG(opj_read_header)(stream.get(), codec.get(), &image);
    const std::unique_ptr<opj_image_t, void (*)(opj_image_t*)> owner(image, OPENJPEG(opj_image_destroy));
    check(has_header);
    checked_size(image->x1 - image->x0, image->y1 - image->y0);
    check(OPENJPEG(opj_decode)(codec.get(), stream.get(), image));
    if (!has_end_mark(bytes_)) fail_damaged("it has no end mark");
    return {.pixels = pixels_of(*image),
            .icc_profile = std::string(as_text(image->icc_profile_buf, image->icc_profile_len))};
  }

 private:
  using Handle = std::unique_ptr<void*, void (*)(void**)>;

  void check(OPJ_BOOL done) const {
    if (done == 0)
      fail_damaged_or_out_of_memory(error_.empty() ? "it ends too soon" : error_.substr(0, error_.find('\n')));
  }

  Handle open_stream() {
    Handle stream(allocated(OPENJPEG(opj_stream_default_create)(OPJ_TRUE)), OPENJPEG(opj_stream_destroy));
    OPENJPEG(opj_stream_set_user_data)(stream.get(), this, nullptr);
    OPENJPEG(opj_stream_set_user_data_length)(stream.get(), bytes_.size());
    OPENJPEG(opj_stream_set_read_function)(stream.get(), [](void* target, OPJ_SIZE_T wanted, void* data) {
      auto& self = *static_cast<Jpeg2000Decoder*>(data);
      if (self.position_ >= self.bytes_.size()) return static_cast<OPJ_SIZE_T>(-1);
      const std::size_t count = self.bytes_.copy(static_cast<char*>(target), wanted, self.position_);
      self.position_ += count;
      return count;
    });
    OPENJPEG(opj_stream_set_skip_function)(stream.get(), [](OPJ_OFF_T count, void* data) {
      static_cast<Jpeg2000Decoder*>(data)->position_ += count;
      return count;
    });
    OPENJPEG(opj_stream_set_seek_function)(stream.get(), [](OPJ_OFF_T position, void* data) {
      static_cast<Jpeg2000Decoder*>(data)->position_ = position;
      return OPJ_TRUE;
    });
    return stream;
  }

  std::string_view bytes_;
  int threads_;
  std::size_t position_ = 0;
  std::string error_;
};

}

std::unique_ptr<PictureDecoder> open_jpeg2000(PictureBytes& bytes, const DecodeOptions& options) {
  return std::make_unique<Jpeg2000Decoder>(bytes.all(), options.threads);
}

}
