#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skerry/data.hpp"

namespace skerry {

/// The numbers that follow a candidate's box and scores in Ultralytics' exports for poses, masks and turned boxes.
struct Tail {
  enum class Meaning : std::uint8_t { nothing, points, angle, mask_weights };

  Meaning meaning = Meaning::nothing;
  /// It may be `any_size` before the run.
  std::int64_t length = 0;
  std::int64_t point_values = 2;
};

/// What a decoder is shown of a model before it runs. Any length, and the input's size, may still be `any_size`.
struct OutputShapes {
  struct Output {
    std::string name;
    Shape shape;
  };

  /// Whether an output ends in these axes, of which `any_size` matches all, with only axes of 1 before them.
  bool fits(std::size_t output, const Shape& last_axes) const;
  /// The first output that fits.
  std::optional<std::size_t> find(const Shape& last_axes) const;
  std::optional<std::size_t> named(std::string_view name) const;
  std::int64_t rows(std::size_t output) const;
  std::int64_t columns(std::size_t output) const;

  std::vector<Output> outputs;
  Size input;
  Tail tail;
};

/// An output as floats, whatever its element type. The rows and columns are its last two axes.
struct Matrix {
  const float* numbers = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  const float* operator[](std::int64_t row) const { return numbers + (row * columns); }
};

/// Collects a decoder's candidates, in the pixels of the model's input.
class Findings {
 public:
  Findings(Size input, float lowest_score, const Tail& tail)
      : input_(input), lowest_score_(lowest_score), tail_(tail) {}

  Size input() const { return input_; }
  const Tail& tail() const { return tail_; }
  /// Asked before any work is spent on a candidate. It is false for NaN. The best is wanted however weak it is, so that
  /// a run that finds nothing can name it.
  bool wants(float score) const { return score >= lowest_score_ || score > best_score_; }
  float lowest_score() const { return lowest_score_; }

  void add(const Box& box, float score, float class_id = 0) {
    rows_.insert(rows_.end(), {box.x1, box.y1, box.x2, box.y2, score, class_id});
    best_score_ = std::max(best_score_, score);
  }
  /// For the last box. All boxes must get equally many.
  void add_point(float x, float y) { extras_.insert(extras_.end(), {x, y}); }
  /// The last box's tail, whose numbers lie `stride` apart.
  void add_tail(const float* numbers, std::int64_t stride) {
    for (std::int64_t k = 0; k < tail_.length; ++k) extras_.push_back(numbers[k * stride]);
  }

  /// The form that `select_boxes` takes.
  Record record() const;

 private:
  Size input_;
  float lowest_score_;
  Tail tail_;
  float best_score_ = std::numeric_limits<float>::lowest();
  std::vector<float> rows_;
  std::vector<float> extras_;
};

/// The indices of the outputs that a decoder reads, or none if the model does not fit it.
using Choice = std::vector<std::size_t>;

struct Decoder {
  std::string name;
  /// Completes "the decoder wants ...".
  std::string wants;
  /// The family's usual overlap for suppression; none if its models need no suppression.
  std::optional<double> iou;
  std::function<Choice(const OutputShapes&)> choose;
  std::function<void(std::span<const Matrix> chosen, Findings&)> decode;
};

/// Defines the op "decode_NAME" and its kernel. It returns a value so that a static initialiser can call it.
bool define_decoder(const Decoder& decoder);

inline Box centred(float x, float y, float width, float height) {
  return {x - (width / 2), y - (height / 2), x + (width / 2), y + (height / 2)};
}

/// The feature map of one stride.
struct Grid {
  Grid(Size input, int cell_side)
      : stride(cell_side), columns((input.width + stride - 1) / stride), rows((input.height + stride - 1) / stride) {}

  std::int64_t cells() const { return columns * rows; }
  /// The top left corner of a cell, counted in row-major order, in the input's pixels.
  Point corner(std::int64_t cell) const {
    const std::int64_t row = cell / columns;
    return {static_cast<float>(cell % columns * stride), static_cast<float>(row * stride)};
  }

  int stride;
  std::int64_t columns;
  std::int64_t rows;
};

/// The cells of the YOLO family's strides, 8, 16 and 32, together.
std::int64_t pyramid_cells(Size input);

}
