// What the kernels of the built-in decoders share. Their descriptions are in ops/builtin_decoders.cpp.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "ops/anchors.hpp"
#include "ops/decoder.hpp"
#include "skerry/data.hpp"

namespace skerry {

/// An output as floats, whatever its element type. The rows and columns are its last two axes.
struct Matrix {
  const float* numbers = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  const float* operator[](std::int64_t row) const { return numbers + (row * columns); }
};

/// The x of each of a model's candidates, whatever its score.
struct Places {
  const float* first = nullptr;
  std::int64_t count = 0;
  std::int64_t stride = 1;
};

/// Collects a decoder's candidates, in the pixels of the model's input.
class CandidateList {
 public:
  /// `params` are those of the decoder's op.
  CandidateList(Size input, const Params& params, const Extras& extras)
      : input_(input),
        threshold_(static_cast<float>(params.number("score"))),
        units_(params["units"]),
        layout_(extras) {}

  Size input() const { return input_; }
  const Extras& extras() const { return layout_; }
  /// Whether a candidate is worth decoding. It is false for NaN. The best so far is kept even under the threshold, so
  /// that a run that finds nothing can name it.
  bool wants(float score) const { return score >= threshold_ || score > best_score_; }
  float threshold() const { return threshold_; }

  void add(const Box& box, float score, float class_id = 0) {
    rows_.insert(rows_.end(), {box.x1, box.y1, box.x2, box.y2, score, class_id});
    best_score_ = std::max(best_score_, score);
  }
  /// The same for a box that is given as fractions of the input.
  void add_fractions(const Box& box, float score, float class_id) {
    const auto width = static_cast<float>(input_.width);
    const auto height = static_cast<float>(input_.height);
    add({box.x1 * width, box.y1 * height, box.x2 * width, box.y2 * height}, score, class_id);
  }
  /// For the last box. All boxes must get equally many.
  void add_point(float x, float y) { extras_.insert(extras_.end(), {x, y}); }
  /// The last box's extras, whose numbers lie `stride` apart.
  void add_extras(const float* numbers, std::int64_t stride) {
    for (std::int64_t k = 0; k < layout_.length; ++k) extras_.push_back(numbers[k * stride]);
  }

  /// For a family whose exports differ, after the last box: scales boxes and points to pixels if `units` says that they
  /// are fractions. Without `units`, and if it may `guess`, it scales them if they and `all` are too small to be
  /// pixels.
  void settle_units(bool guess, const Places& all);

  /// Advice for the user, such as that another decoder suits the numbers.
  void advise(std::string note) { note_ = std::move(note); }
  const std::string& note() const { return note_; }

  /// The form that `select_boxes` takes.
  Record record() const;

 private:
  bool looks_like_fractions(const Places& all) const;

  Size input_;
  float threshold_;
  ParamValue units_;
  Extras layout_;
  std::string note_;
  float best_score_ = std::numeric_limits<float>::lowest();
  std::vector<float> rows_;
  std::vector<float> extras_;
};

/// Reads the outputs that the decoder's description has chosen, in that order.
using Decode = void (*)(std::span<const Matrix> chosen, CandidateList& found);

/// Adds the kernel of one of `builtin_decoders`. It returns a value so that a static initialiser can call it.
bool add_decoder_kernel(const std::string& name, Decode decode);

inline Box centred(float x, float y, float width, float height) {
  return {x - (width / 2), y - (height / 2), x + (width / 2), y + (height / 2)};
}

}
