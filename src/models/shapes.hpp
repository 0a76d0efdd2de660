#pragma once

#include <span>
#include <string>
#include <vector>

#include "skerry/model.hpp"

namespace skerry {

std::vector<Shape> shapes_of(std::span<const ModelPort> ports);
/// As in "1x3x60x60 and 1x3".
std::string to_string(std::span<const Shape> shapes);

/// The shapes of the inputs once the options' `reshape` and `size` are applied.
std::vector<Shape> wanted_shapes(std::span<const ModelPort> inputs, const ModelOptions& options);

}  // namespace skerry
