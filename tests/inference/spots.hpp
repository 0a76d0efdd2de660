// A scene in which a point is right only if a model's output meets the region and the frame that it came from.
#pragma once

#include <atomic>

#include "helpers.hpp"
#include "skerry/backend.hpp"

namespace skerry::test {

/// Frame t is black, with two 10x10 regions that move, and in each a bright pixel that moves within it.
Point spot(int region, int t);
/// Frame t is `t * growth` pixels wider than the first.
std::vector<Data> spot_frames(int count, int growth = 0);
Value spot_regions(const Value& frame);

/// Takes a picture of `size`, and gives x and y of its brightest pixel's centre. It counts its runs if asked to.
Model spot_finder(Size size = {10, 10}, std::atomic<int>* runs = nullptr);

/// For each frame, the first point of each region that `build` gives.
using Points = std::vector<std::vector<Point>>;
Points points_of(const std::function<Value(const Value& frame)>& build,
                 const std::vector<Data>& frames = spot_frames(1));

/// Defines an op and its kernel, as a plugin does. Without a type rule, it gives the type of its first input.
bool define_plugin_op(Op op, std::function<void(const Operation&, Call&)> kernel);

}
