#include "io/pictures/colors.hpp"

#include <lcms2.h>

#include <algorithm>
#include <limits>

#include "io/pictures/decoder.hpp"

#define LCMS(name) SKERRY_FUNCTION_IN(lcms(), name)

namespace skerry::io {
namespace {

const SharedLibrary& lcms() {
  static const SharedLibrary library(SKERRY_LIBLCMS2, "install Little CMS (liblcms2)");
  return library;
}

template <class T>
void convert_cmyk(const Image& cmyk, bool inverted, const Image& bgr) {
  constexpr std::uint32_t most = std::numeric_limits<T>::max();
  const std::uint32_t flip = inverted ? 0 : most;
  for (int y = 0; y < cmyk.height(); ++y) {
    const T* from = cmyk.row<T>(y);
    T* to = bgr.row<T>(y);
    for (int x = 0; x < cmyk.width(); ++x, from += 4, to += 3)
      for (int c = 0; c < 3; ++c) to[2 - c] = (((from[c] ^ flip) * (from[3] ^ flip)) + (most / 2)) / most;
  }
}

template <class T>
void divide(const Image& image) {
  constexpr std::uint32_t most = std::numeric_limits<T>::max();
  const int last = image.format().channels - 1;
  for (int y = 0; y < image.height(); ++y) {
    T* pixel = image.row<T>(y);
    for (int x = 0; x < image.width(); ++x, pixel += last + 1)
      for (int c = 0; c < last; ++c) pixel[c] = pixel[last] == 0 ? 0 : std::min(pixel[c] * most / pixel[last], most);
  }
}

}

Image bgr_of_cmyk(const Image& cmyk, bool inverted) {
  const DType dtype = cmyk.format().dtype;
  Image bgr(PixelFormat::of(Color::bgr, dtype), cmyk.size());
  (dtype == DType::u8 ? convert_cmyk<std::uint8_t> : convert_cmyk<std::uint16_t>)(cmyk, inverted, bgr);
  return bgr;
}

Image rgb_of_lab(const Image& lab) {
  using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;
  const Profile from(allocated(LCMS(cmsCreateLab2Profile)(nullptr)), LCMS(cmsCloseProfile));
  const Profile to(allocated(LCMS(cmsCreate_sRGBProfile)()), LCMS(cmsCloseProfile));
  const std::unique_ptr<void, void (*)(cmsHTRANSFORM)> transform(
      allocated(LCMS(cmsCreateTransform)(from.get(), TYPE_LabV2_8, to.get(), TYPE_RGB_8, INTENT_PERCEPTUAL, 0)),
      LCMS(cmsDeleteTransform));
  Image rgb(PixelFormat::of(Color::rgb), lab.size());
  for (int y = 0; y < lab.height(); ++y) {
    // Little CMS takes a and b with 128 added.
    for (int i = 0; i < 3 * lab.width(); ++i) rgb.row(y)[i] = lab.row(y)[i] + (i % 3 == 0 ? 0 : 128);
    LCMS(cmsDoTransform)(transform.get(), rgb.row(y), rgb.row(y), lab.width());
  }
  return rgb;
}

void divide_by_alpha(const Image& premultiplied) {
  (premultiplied.format().dtype == DType::u8 ? divide<std::uint8_t> : divide<std::uint16_t>)(premultiplied);
}

void widen_to_16_bits(const Image& image, int bits) {
  const int samples = image.width() * image.format().channels;
  for (int y = 0; y < image.height() && bits < 16; ++y)
    for (std::uint16_t& sample : std::span(image.row<std::uint16_t>(y), samples))
      sample = (sample << (16 - bits)) | (sample >> ((2 * bits) - 16));
}

Image as_floats(const Image& image) {
  PixelFormat format = image.format();
  format.dtype = DType::f32;
  Image floats(format, image.size());
  for (int y = 0; y < image.height(); ++y)
    std::ranges::copy(image.tensor().slice(y, 1).numbers(), floats.row<float>(y));
  return floats;
}

}
