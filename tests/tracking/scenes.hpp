// Scripted detections, and what `track` makes of them.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <set>
#include <vector>

#include "skerry/ops/time.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {

using Regions = std::vector<Region>;

Region scored(const Box& box, float score = 0.9F);
/// 40x40.
Region square(float x, float y, float score = 0.9F);
/// 40x136, which makes 80 pixels a metre.
Region walker(double x, double y, float score = 0.9F);

struct Script {
  std::vector<Regions> frames;
  std::vector<double> times;
};

Script film(double seconds, double rate, const std::function<Regions(double time)>& detect);
std::shared_ptr<Source> timed(std::vector<Data> frames, std::vector<double> times);

std::vector<Regions> tracked(const Script& script, const TrackOptions& options = {});
/// At 25 frames a second.
std::vector<Regions> tracked(const std::vector<Regions>& frames, const TrackOptions& options = {});
std::set<std::int64_t> ids_in(const std::vector<Regions>& frames);

}
