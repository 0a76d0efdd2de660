#include "io/sources/orientation.hpp"

#include <cstdlib>

namespace skerry::io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t matrix_bytes = 9 * sizeof(std::int32_t);

/// 0 past the end.
std::size_t number_at(std::string_view bytes, std::size_t offset, std::size_t size, bool big_endian) {
  if (offset + size > bytes.size()) return 0;
  std::size_t number = 0;
  for (std::size_t i = 0; i < size; ++i)
    number = (number << 8U) | static_cast<std::uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  return number;
}

std::optional<Turn> turn_in_tiff(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_bytes = 12;
  const bool big_endian = tiff.starts_with("MM\0*"sv);
  if (!big_endian && !tiff.starts_with("II*\0"sv)) return std::nullopt;
  const std::size_t directory = number_at(tiff, 4, 4, big_endian);
  for (std::size_t i = 0; i < number_at(tiff, directory, 2, big_endian); ++i) {
    const std::size_t entry = directory + 2 + (i * entry_bytes);
    if (number_at(tiff, entry, 2, big_endian) == orientation_tag)
      return Turn::of_exif(static_cast<int>(number_at(tiff, entry + 8, 2, big_endian)));
  }
  return std::nullopt;
}

}

std::optional<Turn> turn_of(const AVFrame& frame) {
  const AVFrameSideData* matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (matrix != nullptr && matrix->size >= matrix_bytes)
    return Turn::of_matrix(reinterpret_cast<const std::int32_t*>(matrix->data));
  const AVDictionaryEntry* exif = av_dict_get(frame.metadata, "Orientation", nullptr, AV_DICT_MATCH_CASE);
  if (exif == nullptr) return std::nullopt;
  return Turn::of_exif(static_cast<int>(std::strtol(exif->value, nullptr, 10)));
}

std::optional<Turn> turn_of(const AVStream& track) {
  std::size_t size = 0;
  const std::uint8_t* matrix = av_stream_get_side_data(&track, AV_PKT_DATA_DISPLAYMATRIX, &size);
  if (matrix == nullptr || size < matrix_bytes) return std::nullopt;
  return Turn::of_matrix(reinterpret_cast<const std::int32_t*>(matrix));
}

std::optional<Turn> turn_of(std::string_view file) {
  if (!file.starts_with("\x89PNG")) return turn_in_tiff(file);
  // After the signature, each chunk is its length, its name, its bytes and a checksum.
  for (std::size_t chunk = 8; chunk + 8 <= file.size();) {
    const std::size_t length = number_at(file, chunk, 4, true);
    if (file.substr(chunk + 4, 4) == "eXIf") return turn_in_tiff(file.substr(chunk + 8, length));
    chunk += length + 12;
  }
  return std::nullopt;
}

}
