// Made-up tracks, and a way to stream them through a step.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <vector>

#include "skerry/ops/regions.hpp"
#include "skerry/ops/tracks.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {

using Regions = std::vector<Region>;
using Frames = std::vector<Data>;

/// A box of 40x100, or less high, whose feet are at x, y.
Region person(std::int64_t id, float x, float y, float height = 100);
Region predicted(Region region);

Value numbers(const Shape& shape, const std::vector<double>& values);
double number_in(const Data& data);

struct Clip {
  double rate = 10;
  double start = 0;
  bool live = false;
};

std::shared_ptr<Source> filmed(Frames frames, const Clip& clip = {});

/// What `build` makes of the tracks on each frame. An empty `Data` among `frames` reaches it as a skipped list.
Frames run_on(const Frames& frames, const std::function<Value(const Value& tracks)>& build, const Clip& clip = {});

}
