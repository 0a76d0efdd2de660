// The last layers of SSDs, which have already suppressed their boxes: the DetectionOutput of Caffe and OpenVINO, and
// TensorFlow's detection post-processing.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode_detection_output(const Matrix& rows, CandidateList& found) {
  for (std::int64_t i = 0; i < rows.rows; ++i) {
    const float* row = rows[i];
    // A negative image number ends the list, and what follows it is left over from earlier runs.
    if (row[0] < 0) break;
    if (found.wants(row[2])) found.add_fractions({row[3], row[4], row[5], row[6]}, row[2], row[1]);
  }
}

void decode_tensorflow(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& boxes = chosen[0];
  // What lies beyond the count is not written.
  const double stated = std::fmax(chosen[3].numbers[0], 0.0F);
  const auto count = static_cast<std::int64_t>(std::min(stated, static_cast<double>(boxes.rows)));
  std::span scores(chosen[1].numbers, count);
  std::span classes(chosen[2].numbers, count);
  // Converters reorder these two outputs, which have one shape. Only scores have fractional parts.
  const auto whole = [](float number) { return number == std::floor(number); };
  if (std::ranges::all_of(scores, whole) && !std::ranges::all_of(classes, whole)) std::swap(scores, classes);
  for (std::int64_t i = 0; i < count; ++i) {
    const float* box = boxes[i];
    if (found.wants(scores[i])) found.add_fractions({box[1], box[0], box[3], box[2]}, scores[i], classes[i]);
  }
}

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  if (chosen.size() == 1)
    decode_detection_output(chosen[0], found);
  else
    decode_tensorflow(chosen, found);
}

const bool added = add_decoder_kernel("ssd", decode);

}
}
