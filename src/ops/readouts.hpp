// The shape rules that `to_points`, `to_mask` and `ctc` share with their kernels.
#pragma once

#include "ops/model_view.hpp"
#include "skerry/model.hpp"

namespace skerry {

// The kernels repeat these checks, since some outputs have their shape only after the run.

void check_point_count(const Shape& shape, int values);

/// Cell i of heat map k, in row-major order, is the element `k * map_stride + i * cell_stride`.
struct HeatmapAxes {
  Size size;
  std::int64_t maps = 0;
  std::int64_t map_stride = 0;
  std::int64_t cell_stride = 0;
};
HeatmapAxes heatmap_axes(const Shape& shape, const Params& params);

/// Where the chosen channel lies among a tensor's elements: pixel i, in row-major order, is at `first + i * step`.
struct MaskAxes {
  Size size;
  std::int64_t first = 0;
  std::int64_t step = 1;
};
MaskAxes mask_axes(const Shape& shape, const Params& params);
/// The view of an output that is a map over the model's input. Its `layout` is the output's: the given one, or a guess.
ModelView mask_view(const Value& output, const Params& params);
Param mask_layout_param();

/// How a text network's scores lie in its output.
struct TextAxes {
  std::int64_t steps = 0;
  std::int64_t classes = 0;
  std::int64_t step_stride = 0;
  std::int64_t class_stride = 0;
};
/// It refuses a shape that does not fit the model's dictionary.
TextAxes text_axes(const Shape& shape, const ModelData& model);

}
