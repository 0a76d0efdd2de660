#pragma once

#include <optional>
#include <string>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

struct ColorOptions {
  /// What the channels hold, if not what the image's format says: a packed colour such as "rgb", or for raw sensor data
  /// "bayer_rggb", "bayer_bggr", "bayer_grbg" or "bayer_gbrg", by the first two pixels of the first two rows.
  std::optional<std::string> from;
};

/// Of the planar formats, `to` can be NV12 and I420.
Value convert_color(const Value& image, Color to, const ColorOptions& options = {});

}
