// TIFF and BigTIFF, by libtiff: which pages there are, and what their samples mean.
#include <algorithm>
#include <array>
#include <vector>

#include "io/pictures/colors.hpp"
#include "io/pictures/tiff_samples.hpp"

namespace skerry::io {
namespace {

/// The tags that say what a page's samples mean.
struct Page {
  explicit Page(const TiffFile& file)
      : size(checked_size(file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                          file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH))),
        bits(file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        samples(file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        number_format(file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)),
        model(file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    LIBTIFF(TIFFGetField)(file.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    // Where bands are called gray, libtiff counts all but the first as extra.
    if (count > 0) extra = kinds[colors() + count == samples ? 0 : count - 1];
  }

  bool is_gray() const { return model == PHOTOMETRIC_MINISBLACK || model == PHOTOMETRIC_MINISWHITE; }
  /// GDAL and others call three bands gray.
  int colors() const {
    if (model == PHOTOMETRIC_SEPARATED) return 4;
    return model == PHOTOMETRIC_PALETTE || (is_gray() && samples < 3) ? 1 : 3;
  }
  bool has_alpha() const { return samples > colors() && colors() < 4 && extra != EXTRASAMPLE_UNSPECIFIED; }

  Size size;
  int bits;
  int samples;
  int number_format;
  int model;
  int extra = EXTRASAMPLE_UNASSALPHA;
};

DType element_of(const Page& page) {
  const int bits = page.bits;
  const bool is_unsigned = page.number_format == SAMPLEFORMAT_UINT || page.number_format == SAMPLEFORMAT_VOID;
  const bool is_signed = page.number_format == SAMPLEFORMAT_INT;
  if ((is_unsigned && bits <= 8) || (is_signed && bits == 8)) return DType::u8;
  if (is_unsigned && bits <= 16) return DType::u16;
  if (is_signed && bits == 16) return DType::i16;
  if ((is_signed || is_unsigned) && bits == 32) return DType::i32;
  if (page.number_format == SAMPLEFORMAT_IEEEFP)
    for (const DType dtype : {DType::f16, DType::f32, DType::f64})
      if (8 * static_cast<int>(size_of(dtype)) == bits) return dtype;
  fail("its samples have {} bits in TIFF's number format {}, which cannot be read; save it as .npy", bits,
       page.number_format);
}

template <class T>
std::span<T> all_samples(const Image& image) {
  return image.tensor().values<T>();
}

/// Unsigned samples of 32 bits come as `i32`, unless some are too large for that.
Image as_signed_or_floats(const Image& image) {
  if (std::ranges::none_of(all_samples<std::int32_t>(image), [](std::int32_t sample) { return sample < 0; }))
    return image;
  Image floats(red_first(image.format().channels, DType::f32), image.size());
  std::ranges::copy(all_samples<std::uint32_t>(image), floats.row<float>(0));
  return floats;
}

template <class T>
void look_up(const Image& indices, const std::array<const std::uint16_t*, 3>& map, int bits, const Image& rgb) {
  // Old writers stored bytes in the map's 16-bit entries.
  const auto is_deep = [&](const std::uint16_t* levels) {
    return *std::max_element(levels, levels + (1 << bits)) > 255;
  };
  const int shift = std::ranges::any_of(map, is_deep) ? 8 : 0;
  const std::span<const T> from = all_samples<T>(indices);
  const int step = indices.format().channels;
  std::uint8_t* to = rgb.row(0);
  for (std::size_t i = 0; i < from.size(); i += step) {
    for (const std::uint16_t* levels : map) *to++ = levels[from[i]] >> shift;
    if (step == 2) *to++ = from[i + 1] * 255 / ((1 << bits) - 1);
  }
}

Image through_palette(const TiffFile& file, const Image& indices, int bits) {
  std::array<const std::uint16_t*, 3> map{};
  file.check(LIBTIFF(TIFFGetField)(file.get(), TIFFTAG_COLORMAP, map.data(), &map[1], &map[2]) != 0);
  Image rgb(red_first(indices.format().channels + 2, DType::u8), indices.size());
  (bits <= 8 ? look_up<std::uint8_t> : look_up<std::uint16_t>)(indices, map, bits, rgb);
  return rgb;
}

template <class T>
void invert_gray(const Image& image, int bits) {
  const std::span<T> samples = all_samples<T>(image);
  for (std::size_t i = 0; i < samples.size(); i += image.format().channels) samples[i] ^= (1 << bits) - 1;
}

/// For samples of up to 16 bits without a sign.
Picture picture_of_levels(const TiffFile& file, const Page& page, const Image& image) {
  if (page.model == PHOTOMETRIC_PALETTE) return {through_palette(file, image, page.bits)};
  if (page.model == PHOTOMETRIC_MINISWHITE && page.colors() == 1)
    (page.bits <= 8 ? invert_gray<std::uint8_t> : invert_gray<std::uint16_t>)(image, page.bits);
  // Plain gray is often a measurement, so it keeps its numbers.
  if (page.bits > 8 && image.format().channels == 1) return {.pixels = image, .bits = page.bits};
  if (page.bits > 8) widen_to_16_bits(image, page.bits);
  if (page.bits < 8)
    for (std::uint8_t& sample : all_samples<std::uint8_t>(image)) sample = sample * 255 / ((1 << page.bits) - 1);
  if (page.has_alpha() && page.extra == EXTRASAMPLE_ASSOCALPHA) divide_by_alpha(image);
  if (page.model == PHOTOMETRIC_SEPARATED) return {bgr_of_cmyk(image, false)};
  return {page.model == PHOTOMETRIC_CIELAB ? rgb_of_lab(image) : image};
}

/// libtiff converts the rarer models itself, to 8 bits: YCbCr with any chroma, old JPEG, and logarithmic light.
Image converted_by_libtiff(const TiffFile& file, const Page& page) {
  std::array<char, 1024> reason{};
  if (LIBTIFF(TIFFRGBAImageOK)(file.get(), reason.data()) == 0)
    fail("libtiff cannot convert its colours ({}); convert it to RGB", reason.data());
  Image image(PixelFormat::of(Color::rgba), page.size);
  // Asked for the file's own orientation, it leaves the rows as they are.
  file.check(LIBTIFF(TIFFReadRGBAImageOriented)(file.get(), page.size.width, page.size.height,
                                                image.row<std::uint32_t>(0),
                                                file.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
  return image;
}

Picture read_page(const TiffFile& file) {
  constexpr int most_samples = 6;
  Page page(file);
  const auto compression = file.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (LIBTIFF(TIFFIsCODECConfigured)(compression) == 0)
    fail("this libtiff lacks its compression (number {}); save it with another", compression);
  if (page.samples > (page.is_gray() ? 4 : most_samples))
    fail("it has {} bands, and a picture at most 4; save the ones that you need as a TIFF or a .npy", page.samples);
  if (page.model == PHOTOMETRIC_YCBCR && page.samples == 1) page.model = PHOTOMETRIC_MINISBLACK;
  if (page.model == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
      file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    LIBTIFF(TIFFSetField)(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    page.model = PHOTOMETRIC_RGB;
  }
  const DType dtype = element_of(page);
  const bool levels = dtype == DType::u8 || dtype == DType::u16;
  const bool direct = page.is_gray() || page.model == PHOTOMETRIC_RGB;
  const bool known = page.model == PHOTOMETRIC_PALETTE || page.model == PHOTOMETRIC_SEPARATED ||
                     (page.model == PHOTOMETRIC_CIELAB && page.bits == 8 && !page.has_alpha());
  if (!(direct || (levels && known)) || page.samples < page.colors()) return {converted_by_libtiff(file, page)};

  const Image image = read_tiff_samples(file, red_first(page.colors() + (page.has_alpha() ? 1 : 0), dtype), page.size);
  if (levels) return picture_of_levels(file, page, image);
  if (dtype == DType::i32 && page.number_format != SAMPLEFORMAT_INT) return {as_signed_or_floats(image)};
  return {dtype == DType::f16 || dtype == DType::f64 ? as_floats(image) : image};
}

class TiffDecoder : public PictureDecoder {
 public:
  TiffDecoder(const PictureBytes& bytes, const DecodeOptions& options) : file_(bytes) {
    const std::uint8_t* version = nullptr;
    is_dng_ = LIBTIFF(TIFFGetField)(file_.get(), TIFFTAG_DNGVERSION, &version) != 0;
    if (is_dng_) return;
    find_pages(options.first_only);
    count_ = std::ssize(pages_) + (broken_off_ ? 1 : 0);
    if (count_ == 0) fail("its pages are only previews, as in a camera's raw file; convert it to JPEG or DNG");
  }

  bool is_dng() const { return is_dng_; }

  Picture decode(std::int64_t index) override {
    if (index == std::ssize(pages_)) fail_damaged(fmt::format("the pages after {} are lost", index));
    file_.go_to(pages_[index]);
    Picture picture = read_page(file_);
    picture.orientation = Orientation::of_exif(file_.field<std::uint16_t>(TIFFTAG_ORIENTATION));
    const void* profile = nullptr;
    if (std::uint32_t size = 0; LIBTIFF(TIFFGetField)(file_.get(), TIFFTAG_ICCPROFILE, &size, &profile) != 0)
      picture.icc_profile = as_text(profile, size);
    return picture;
  }

 private:
  /// A smaller copy of a page, such as a GeoTIFF's overview, is no page, and neither is its mask.
  void find_pages(bool first_only) {
    TIFF* tiff = file_.get();
    const auto is_page = [&] {
      return (file_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
    };
    while (!broken_off_) {
      const bool last = LIBTIFF(TIFFLastDirectory)(tiff) != 0;
      const std::uint64_t* parts = nullptr;
      std::uint16_t count = 0;
      // A preview that was saved on its own is all that there is.
      const bool alone = last && pages_.empty() && LIBTIFF(TIFFGetField)(tiff, TIFFTAG_SUBIFD, &count, &parts) == 0;
      if (is_page() || alone) pages_.push_back(LIBTIFF(TIFFCurrentDirOffset)(tiff));
      if (first_only && !pages_.empty()) return;
      broken_off_ = last ? file_.tags_end_in_zeros() : LIBTIFF(TIFFReadDirectory)(tiff) == 0;
      if (last) return;
    }
  }

  TiffFile file_;
  bool is_dng_ = false;
  std::vector<std::uint64_t> pages_;
  bool broken_off_ = false;
};

}

std::unique_ptr<PictureDecoder> open_tiff(PictureBytes& bytes, const DecodeOptions& options) {
  auto decoder = std::make_unique<TiffDecoder>(bytes, options);
  // A sensor's raw values must be developed, which libtiff does not do.
  if (decoder->is_dng()) return open_with_ffmpeg(bytes, options);
  return decoder;
}

}
