// The kernel of `to_mask`: resamples a model's mask bilinearly into the frame.
#include <algorithm>

#include "backends/native/floats.hpp"
#include "backends/native/map_sampling.hpp"
#include "core/kernel_table.hpp"
#include "ops/readouts.hpp"

namespace skerry {
namespace {

struct Mask {
  const float* numbers = nullptr;
  MaskAxes axes;

  float across(const Between& column, int y) const {
    const float* row = numbers + axes.first + (axes.step * axes.size.width * y);
    return column.inside() ? column.mix(row[column.low * axes.step], row[column.high * axes.step]) : 0;
  }
};

/// Stretches each row of the mask once, and then only mixes two such rows for each row of the frame.
void resample_upright(const Mask& mask, const Transform& to_unit, const Image& out) {
  const int width = out.width();
  std::vector<Between> columns;
  columns.reserve(width);
  for (int x = 0; x < width; ++x) columns.emplace_back((to_unit.m[0] * (x + 0.5)) + to_unit.m[2], mask.axes.size.width);

  std::array<std::vector<float>, 2> rows{std::vector<float>(width), std::vector<float>(width)};
  std::array<int, 2> held{-1, -1};
  const auto stretched = [&](int y) {
    std::vector<float>& row = rows[y % 2];
    if (std::exchange(held[y % 2], y) != y)
      for (int x = 0; x < width; ++x) row[x] = mask.across(columns[x], y);
    return row.data();
  };
  for (int y = 0; y < out.height(); ++y) {
    const Between row_place((to_unit.m[4] * (y + 0.5)) + to_unit.m[5], mask.axes.size.height);
    auto* target = out.row<float>(y);
    if (!row_place.inside()) {
      std::fill_n(target, width, 0);
      continue;
    }
    const float* low = stretched(row_place.low);
    const float* high = stretched(row_place.high);
    for (int x = 0; x < width; ++x) target[x] = row_place.mix(low[x], high[x]);
  }
}

void resample_rotated(const Mask& mask, const Transform& to_unit, const Image& out) {
  for (int y = 0; y < out.height(); ++y) {
    for (int x = 0; x < out.width(); ++x) {
      const Point place = to_unit({static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F});
      const Between column(place.x, mask.axes.size.width);
      const Between row(place.y, mask.axes.size.height);
      out.row<float>(y)[x] = row.inside() ? row.mix(mask.across(column, row.low), mask.across(column, row.high)) : 0;
    }
  }
}

void place_mask(const Operation& operation, Call& call) {
  const Tensor tensor = as_floats(call.inputs[0].tensor());
  const Mask mask{tensor.values<float>().data(), mask_axes(tensor.shape(), operation.params)};
  const Transform& to_frame = call.inputs[2].region().map;
  // A frame that was picked from a list has a size that no type rule knows.
  if (call.outputs[0].empty()) call.outputs[0] = Image(operation.output.format(), call.inputs[1].image().size());
  if (to_frame.axis_aligned())
    resample_upright(mask, to_frame.inverse(), call.outputs[0].image());
  else
    resample_rotated(mask, to_frame.inverse(), call.outputs[0].image());
  if (call.inputs.size() > 3) clear_outside(call.inputs[3].region(), call.outputs[0].image(), 0.0F);
}

const bool added = add_kernel("native", {"place_mask", place_mask});

}
}
