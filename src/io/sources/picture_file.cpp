#include "io/sources/picture_file.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

using namespace std::string_view_literals;

/// 0 past the end.
std::size_t number_at(std::string_view bytes, std::size_t offset, std::size_t size, bool big_endian = true) {
  if (offset + size > bytes.size()) return 0;
  std::size_t number = 0;
  for (std::size_t i = 0; i < size; ++i)
    number = (number << 8U) | static_cast<std::uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  return number;
}

bool holds_at(std::string_view bytes, std::size_t offset, std::string_view text) {
  return offset <= bytes.size() && bytes.substr(offset).starts_with(text);
}

bool is_big_endian(std::string_view tiff) { return tiff.starts_with("MM\0*"sv); }

/// A tag's value in the first directory: 2 bytes of a short one, or the 4 that say where a long one lies.
std::optional<std::size_t> tiff_tag(std::string_view tiff, std::size_t tag, std::size_t bytes = 2) {
  constexpr std::size_t entry_bytes = 12;
  const bool big_endian = is_big_endian(tiff);
  if (!big_endian && !tiff.starts_with("II*\0"sv)) return std::nullopt;
  const std::size_t directory = number_at(tiff, 4, 4, big_endian);
  for (std::size_t i = 0; i < number_at(tiff, directory, 2, big_endian); ++i) {
    const std::size_t entry = directory + 2 + (i * entry_bytes);
    if (number_at(tiff, entry, 2, big_endian) == tag) return number_at(tiff, entry + 8, bytes, big_endian);
  }
  return std::nullopt;
}

std::optional<Orientation> orientation_in_tiff(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x112;
  const std::optional<std::size_t> orientation = tiff_tag(tiff, orientation_tag);
  return orientation ? std::optional(Orientation::of_exif(static_cast<int>(*orientation))) : std::nullopt;
}

/// After the signature, each chunk is its length, its name, its bytes and a checksum.
std::optional<Orientation> orientation_in_png(std::string_view png) {
  for (std::size_t chunk = 8; chunk + 8 <= png.size();) {
    const std::size_t length = number_at(png, chunk, 4);
    if (holds_at(png, chunk + 4, "eXIf")) return orientation_in_tiff(png.substr(chunk + 8, length));
    chunk += length + 12;
  }
  return std::nullopt;
}

/// The content of the first box of this name, or nothing. Each is its whole length, its name and its content.
std::string_view box_in(std::string_view boxes, std::string_view name) {
  for (std::size_t length = 0; boxes.size() >= 8; boxes.remove_prefix(std::min(length, boxes.size()))) {
    length = std::max<std::size_t>(number_at(boxes, 0, 4), 8);
    if (holds_at(boxes, 4, name)) return boxes.substr(8, length - 8);
  }
  return {};
}

/// Quarter turns against the clock come first, and then a mirror: 0 swaps top and bottom, and 1 left and right.
Orientation orientation_in_avif(std::string_view avif) {
  constexpr std::size_t version_bytes = 4;
  std::string_view meta = box_in(avif, "meta");
  meta.remove_prefix(std::min(version_bytes, meta.size()));
  const std::string_view properties = box_in(box_in(meta, "iprp"), "ipco");
  constexpr std::array exif_of_quarters{1, 8, 3, 6};
  Orientation orientation = Orientation::of_exif(exif_of_quarters[number_at(box_in(properties, "irot"), 0, 1) % 4]);
  if (const std::string_view mirror = box_in(properties, "imir"); !mirror.empty()) {
    bool& axis = number_at(mirror, 0, 1) % 2 == 0 ? orientation.mirror_y : orientation.mirror_x;
    axis = !axis;
  }
  return orientation;
}

enum class Jp2Colors : std::uint8_t { other, cmyk, sycc };

/// Method 1 gives the colour space as a number.
Jp2Colors colors_in_jp2(std::string_view jp2) {
  const std::string_view colors = box_in(box_in(jp2, "jp2h"), "colr");
  const std::size_t space = number_at(colors, 0, 1) == 1 ? number_at(colors, 3, 4) : 0;
  if (space == 12) return Jp2Colors::cmyk;
  return space == 18 ? Jp2Colors::sycc : Jp2Colors::other;
}

/// What the picture is, if FFmpeg gets it wrong, and the cure.
std::string_view misread_kind(AVCodecID codec, std::string_view file) {
  constexpr std::size_t compression_tag = 0x103;
  constexpr std::size_t dng_tag = 0xc612;
  constexpr std::size_t webp_animation = 2;
  constexpr std::size_t tga_packed = 8;
  constexpr std::size_t tga_gray = 3;
  if (codec == AV_CODEC_ID_TIFF && !tiff_tag(file, dng_tag))
    if (const auto compression = tiff_tag(file, compression_tag); compression == 6 || compression == 7)
      return "a TIFF with JPEG compression, which FFmpeg cannot decode; convert it to PNG or JPEG";
  if (codec == AV_CODEC_ID_WEBP && holds_at(file, 8, "WEBPVP8X") && (number_at(file, 20, 1) & webp_animation) != 0)
    return "an animated WebP, which FFmpeg cannot decode; convert it to GIF or MP4";
  if (codec == AV_CODEC_ID_JPEG2000 && colors_in_jp2(file) == Jp2Colors::cmyk)
    return "a JPEG 2000 in CMYK, which FFmpeg takes for RGBA; convert it to RGB";
  if (codec == AV_CODEC_ID_TARGA && (number_at(file, 2, 1) & ~tga_packed) == tga_gray && number_at(file, 16, 1) == 16)
    return "a gray TGA with alpha, which FFmpeg takes for colour; convert it to PNG";
  if (codec == AV_CODEC_ID_PFM) return "a PFM, which FFmpeg reads upside down and cuts to 0..1; convert it to .npy";
  return {};
}

}

std::optional<Orientation> orientation_in_file(std::string_view file) {
  if (file.starts_with("\x89PNG")) return orientation_in_png(file);
  if (holds_at(file, 4, "ftypavif")) return orientation_in_avif(file);
  return orientation_in_tiff(file);
}

void check_decodable(AVCodecID codec, std::string_view file) {
  if (const std::string_view kind = misread_kind(codec, file); !kind.empty()) fail("it is {}", kind);
}

/// Each segment is 0xff, its kind, its length and its bytes. A frame's has the bits, the height, the width, the number
/// of components, and three bytes for each, of which the second is its sampling.
std::optional<Size> size_of_plain_jpeg(std::string_view file) {
  enum Kind : std::uint8_t { baseline = 0xc0, progressive = 0xc2, scan = 0xda };
  if (!file.starts_with("\xff\xd8")) return std::nullopt;
  for (std::size_t at = 2; number_at(file, at, 1) == 0xff; at += 2 + number_at(file, at + 2, 2)) {
    const auto number = [&](std::size_t offset, std::size_t size = 1) {
      return static_cast<int>(number_at(file, at + offset, size));
    };
    if (number(1) == scan) break;
    if (number(1) < baseline || number(1) > progressive) continue;
    // FFmpeg writes 4:4:4 and 4:2:2 with twice the usual numbers down.
    constexpr std::array luma_and_chroma{0x1111, 0x2111, 0x2211, 0x1212, 0x2212};
    const int chroma = number(9) == 1 ? 0x11 : number(14);
    const bool usual = std::ranges::count(luma_and_chroma, (number(11) << 8) + chroma) > 0 &&
                       (number(9) == 1 || (number(9) == 3 && number(17) == chroma));
    const Size size{number(7, 2), number(5, 2)};
    if (number(4) == 8 && usual && size.width > 0 && size.height > 0) return size;
    break;
  }
  return std::nullopt;
}

bool states_full_range(std::string_view file) {
  constexpr std::size_t photometric_tag = 0x106;
  constexpr std::size_t ycbcr = 6;
  constexpr std::size_t black_and_white_tag = 0x214;
  if (tiff_tag(file, photometric_tag) != ycbcr) return colors_in_jp2(file) == Jp2Colors::sycc;
  const std::optional<std::size_t> black = tiff_tag(file, black_and_white_tag, 4);
  return !black || number_at(file, *black, 4, is_big_endian(file)) == 0;
}

}
