// Describes a built-in decoder of `detect`: which outputs it reads, and the op that stands for it in graphs and plans.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/params.hpp"

namespace skerry {

/// The numbers that follow a candidate's box and scores in Ultralytics' exports for poses, masks and rotated boxes.
struct Extras {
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
  /// The lengths of an output's last two axes. One that it lacks counts as 1.
  std::int64_t rows(std::size_t output) const;
  std::int64_t columns(std::size_t output) const;

  std::vector<Output> outputs;
  Size input;
  Extras extras;
};

/// The indices of the outputs that a decoder reads, or none if the model does not fit it.
using OutputChoice = std::vector<std::size_t>;

struct Decoder {
  std::string name;
  /// Completes "the decoder wants ...".
  std::string wants;
  /// The family's usual IoU threshold for non-maximum suppression; none if its models need no suppression.
  std::optional<double> iou;
  OutputChoice (*choose)(const OutputShapes&) = nullptr;
  /// A decoder for other exports of the same shapes, to suggest when the results are impossible.
  std::string lookalike;
  /// It is newer than Skerry 0.1, so a user's op may have its name.
  bool shadowable = false;
};

/// Sorted by name.
const std::vector<Decoder>& builtin_decoders();

/// The op that `decoder: NAME` stands for. Besides `size` and `score`, it may be told `task`, `point_shape`, `units`
/// and `prototype_layout`; see decoder.cpp.
inline std::string decoder_op_name(const std::string& name) { return "decode_" + name; }

/// Sets the extras from the parameters of a decoder's op. For masks it takes the prototypes out of the outputs, and
/// gives the index that they had.
std::optional<std::ptrdiff_t> read_extras(const Params& params, OutputShapes& shapes);

/// The shape of one part of what a decoder gives, such as "boxes", without a batch axis of 1. Nothing if no part has
/// that name, or the shape cannot be its.
std::optional<Shape> candidate_shape(std::string_view part, const Shape& given);

/// The decoder's choice. It refuses outputs that do not fit, and says what it wanted.
OutputChoice checked_choice(const Decoder& decoder, const OutputShapes& shapes);

}
