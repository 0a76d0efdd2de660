#include "io/sources/orientation_tags.hpp"

#include <cstdlib>
#include <cstring>

#include "io/ffmpeg/versions.hpp"

namespace skerry::io {
namespace {

constexpr std::size_t matrix_bytes = 9 * sizeof(std::int32_t);

}

std::optional<Orientation> orientation_of(const AVFrame& frame) {
  const AVFrameSideData* matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (matrix != nullptr && matrix->size >= matrix_bytes)
    return Orientation::of_matrix(reinterpret_cast<const std::int32_t*>(matrix->data));
  const AVDictionaryEntry* exif = av_dict_get(frame.metadata, "Orientation", nullptr, AV_DICT_MATCH_CASE);
  if (exif == nullptr) return std::nullopt;
  return Orientation::of_exif(static_cast<int>(std::strtol(exif->value, nullptr, 10)));
}

std::optional<Orientation> orientation_of(const AVStream& track) {
  const std::span matrix = side_data(track, AV_PKT_DATA_DISPLAYMATRIX);
  if (matrix.size() < matrix_bytes) return std::nullopt;
  return Orientation::of_matrix(reinterpret_cast<const std::int32_t*>(matrix.data()));
}

void set_orientation(AVStream& track, Orientation orientation) {
  if (orientation == Orientation{}) return;
  const std::array<std::int32_t, 9> matrix = orientation.matrix();
  std::memcpy(new_side_data(track, AV_PKT_DATA_DISPLAYMATRIX, matrix_bytes), matrix.data(), matrix_bytes);
}

}
