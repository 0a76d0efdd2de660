// The parameters and geometry of `to_tensor`: presets, and where a fitted picture lies in the tensor.
#pragma once

#include <string>
#include <vector>

#include "skerry/op.hpp"
#include "skerry/region.hpp"

namespace skerry {

enum class Interpolation : std::uint8_t { linear, nearest, cubic, area, linear_antialias, cubic_antialias };
enum class Fit : std::uint8_t { stretch, letterbox, center_crop };

/// The names of the modes, in the order of `Interpolation`.
std::vector<std::string> interpolation_names();
Interpolation parse_interpolation(std::string_view name);
inline bool antialiased(Interpolation mode) { return mode >= Interpolation::linear_antialias; }

/// The parameters of `to_tensor` and `locate`, which are a model's `input` keys. None has a default of its own, so that
/// a preset can tell which were left out.
const std::vector<Param>& to_tensor_params();

/// Where a picture, scaled to `size`, lies in a tensor. What it leaves uncovered is padding.
struct Placement {
  /// From the scaled picture's pixels to the frame's.
  Transform to_frame;
  /// Its corner in the tensor: negative where it is cropped.
  int left = 0;
  int top = 0;
  Size size;
};

/// A whole frame, or a region of it if that is not null, scaled to `size`.
Placement stretched(Size frame, const Region* region, Size size);

/// The picture that a kernel or a type rule is to sample.
struct SampledPicture {
  Size size;
  double pixel_aspect = 1;
  /// The plan knew its size, and so has fixed the tensor's whatever the pixels' aspect.
  bool planned = false;

  /// For a kernel, whose operation is the planned one.
  static SampledPicture of(const Operation& planned, const Type& at_run_time) {
    return {at_run_time.size(), at_run_time.pixel_aspect(), planned.inputs[0].size().known()};
  }
};

/// How a tensor without a `size` takes its size from the picture's.
struct Sizing {
  explicit Sizing(const Params& given);

  /// Whether the tensor may have another size than the picture.
  bool resizes() const { return height > 0 || shorter > 0 || longer > 0 || multiple > 1; }
  /// The picture's size may be open.
  Size for_picture(Size picture) const;

  /// Each of these three is 0 if it is not given.
  int height = 0;
  int shorter = 0;
  int longer = 0;
  int multiple = 1;
  int least_width = 1;
  int greatest_width = 0;
};

/// Checked parameters of `to_tensor`, with the preset and the defaults filled in.
struct Sampling {
  explicit Sampling(const Params& given);

  int channels() const { return color == Color::gray ? 1 : 3; }
  /// The tensor's width and height. `region` is null for the whole frame.
  Size size_for(const SampledPicture& frame, const Region* region) const;
  /// The placement by which a model's results are mapped back.
  Placement place(const SampledPicture& frame, const Region* region) const;
  /// The placement by which pixels are read. It differs only with `warp`.
  Placement sampled(const SampledPicture& frame, const Region* region) const;

  /// Not known if the tensor's size follows the picture's.
  Size size;
  Sizing sizing;
  Color color;
  Fit fit;
  bool centred;
  double keep;
  Interpolation interpolation;
  bool warp;
  bool channels_last;
  DType dtype;
  /// For each channel. An element is pixel * gain + offset.
  std::vector<double> pad;
  std::vector<double> gain;
  std::vector<double> offset;
};

/// A line for each channel of the tensor: its colour, its scale, mean and deviation, and what becomes of 0 and 255.
std::vector<std::string> describe_channels(const Params& given);

/// A region's sides in whole pixels. It throws if they are over the limit.
Size own_size(const Region& region);

}
