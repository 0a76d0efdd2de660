#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "skerry/ops/color.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"
#include "support/comparison.hpp"
#include "support/support.hpp"
#include "support/targets.hpp"

namespace skerry::test {

inline const std::vector<std::string> image_backends{"opencv", "halide"};
inline const std::vector<std::string> all_modes{"linear", "nearest",          "cubic",
                                                "area",   "linear_antialias", "cubic_antialias"};

/// One output from one or two inputs.
Graph graph_of(const std::function<Value(Value)>& build);
Graph graph_of(const std::function<Value(Value, Value)>& build);
/// The same, on this backend alone.
Pipeline on(const std::string& backend, const std::function<Value(Value)>& build);
Pipeline on(const std::string& backend, const std::function<Value(Value, Value)>& build);
Data run(const Pipeline& pipeline, const std::vector<Data>& inputs);

/// The same levels at every pixel: one for each channel, or Y, U and V.
Image flat(PixelFormat format, Size size, const std::vector<double>& levels);
/// A gray 8-bit image.
Image drawn(Size size, const std::function<int(int x, int y)>& level);
/// A copy whose planes end, or else start, at a page that cannot be read. `padding` bytes of 255 lie between the rows.
Image fenced(const Image& image, bool at_end = true, int padding = 0);

/// Of an image's first plane, or of a tensor.
std::vector<double> numbers(const Data& data);
/// The largest difference between the numbers, whatever their types.
double gap(const Data& a, const Data& b);

/// A rectangle about a centre, turned clockwise.
Region turned(Point centre, double width, double height, double degrees);

}
