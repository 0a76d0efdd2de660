// Finds out whether an op moves pixels, by running its kernel on test pictures. It serves ops that state no `Geometry`.
#pragma once

#include <optional>
#include <string>

#include "skerry/graph.hpp"

namespace skerry {

/// The index of the first input that is an image, which is the one that `Geometry` speaks of.
std::optional<std::size_t> first_picture(const Operation& operation);

struct ProbeResult {
  /// `kept`, `moved`, or `unstated` if the probe could not tell.
  Geometry geometry = Geometry::unstated;
  /// Why it could not.
  std::string obstacle;
};

/// `node` is lowered, and takes and gives an image.
ProbeResult probe_geometry(const Node& node);

}
