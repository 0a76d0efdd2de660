// What the backends' colour conversions share: channel orders, Bayer patterns and YUV matrices.
#pragma once

#include <array>
#include <optional>

#include "skerry/op.hpp"

namespace skerry {

/// Gray, BGR or RGB, with or without alpha. After lowering, one side of each conversion is BGR or RGB, unless both are
/// such colours, or NV12 and I420.
inline bool direct_color(Color color) { return color <= Color::rgba; }

/// What `convert_color` takes its input's channels for. Other channels that are not a colour count as BGR or BGRA.
Color source_color(const Operation& operation);

/// Where a Bayer pattern has red within each 2x2 block.
struct BayerRed {
  int x;
  int y;
};
std::optional<BayerRed> bayer_pattern(const Params& params);

/// The channel that holds red (0), green (1) or blue (2) in an image that is gray, RGB, or like BGR.
int channel_of(const PixelFormat& format, int primary);

/// The weights of red, green and blue in gray.
inline constexpr std::array<double, 3> gray_weights{0.299, 0.587, 0.114};

/// From planar YUV, by its tags, to red, green and blue of 0..255.
struct YuvDecoding {
  explicit YuvDecoding(const PixelFormat& format);

  int luma_zero;
  int chroma_zero;
  /// For each primary, the weights of Y, U and V above their zeros.
  std::array<std::array<double, 3>, 3> weights;
  /// The same in fixed point. For 8-bit BT.601 of limited range they are OpenCV's.
  std::array<std::array<int, 3>, 3> fixed;
  static constexpr int fraction_bits = 20;
};

/// How many pixels of the picture one sample of a plane covers, across and down.
Size subsampling(const PixelFormat& format, int plane);

}
