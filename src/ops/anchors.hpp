// The feature maps and anchors of detector families, which both a decoder's shape rule and its kernel need.
#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "skerry/region.hpp"

namespace skerry {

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
inline std::int64_t pyramid_cells(Size input) {
  return Grid(input, 8).cells() + Grid(input, 16).cells() + Grid(input, 32).cells();
}

struct AnchorLayer {
  int stride;
  int anchors_per_cell;
};

/// The layers of the MediaPipe detector that has this many anchors for an input of this size, or none.
inline std::span<const AnchorLayer> blazeface_layers(std::int64_t anchors, Size input) {
  static const std::vector<std::vector<AnchorLayer>> known{
      {{8, 2}, {16, 6}},           // faces at short range, and palms
      {{4, 1}},                    // faces at full range
      {{16, 2}, {32, 6}},          // faces for a back camera
      {{8, 2}, {16, 2}, {32, 6}},  // bodies
  };
  for (const std::vector<AnchorLayer>& layers : known) {
    std::int64_t total = 0;
    for (const AnchorLayer& layer : layers) total += Grid(input, layer.stride).cells() * layer.anchors_per_cell;
    if (total == anchors) return layers;
  }
  return {};
}

inline constexpr std::array yunet_strides{8, 16, 32};
/// The start of each output's name, and its numbers for each cell.
inline constexpr std::array<std::pair<const char*, int>, 4> yunet_heads{
    {{"cls_", 1}, {"obj_", 1}, {"bbox_", 4}, {"kps_", 10}}};

}
