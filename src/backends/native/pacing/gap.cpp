#include "backends/native/pacing/gap.hpp"

#include <algorithm>
#include <cmath>

#include "backends/native/boxes.hpp"
#include "backends/native/pacing/follower.hpp"
#include "backends/native/tracking/assignment.hpp"

namespace skerry::pacing {
namespace {

/// A detection, with a box for each frame of the gap.
struct Path {
  const Region* region = nullptr;
  std::vector<Box> boxes;
  /// From 0 on its own frame to 1 at the other end: how much of its look has gone.
  std::vector<float> faded;
  Box bounds;
};

Path path_of(const Region& region, std::span<const TimedFrame> frames, bool backwards) {
  const std::size_t count = frames.size();
  const auto index_at = [&](std::size_t step) { return backwards ? count - 1 - step : step; };
  const TimedFrame& start = frames[index_at(0)];
  const double duration = frames[index_at(count - 1)].clock - start.clock;
  Path path{&region, std::vector(count, region.box()), std::vector(count, 0.0F), region.box()};
  Follower follower(start.picture, region.box(), start.clock);
  std::vector<float> worst(count);
  bool sudden = false;
  for (std::size_t step = 1; step < count; ++step) {
    const TimedFrame& frame = frames[index_at(step)];
    follower.follow(frame.picture, frame.clock);
    worst[step] = std::max(worst[step - 1], follower.mismatch() * follower.mismatch());
    sudden |= step > 1 && worst[step - 1] < 0.02F && worst[step] > 0.7F;
    path.boxes[index_at(step)] = follower.box();
    path.bounds = bounds(path.bounds, follower.box());
  }
  // Over the whole gap, time counts as much as a complete mismatch. But a look that goes at once says exactly when.
  const float ageing = sudden ? 0 : 1;
  for (std::size_t step = 1; step < count; ++step) {
    const auto time = static_cast<float>((frames[index_at(step)].clock - start.clock) / duration);
    path.faded[index_at(step)] = (worst[step] + (ageing * time)) / (worst.back() + ageing);
  }
  return path;
}

std::vector<Path> paths_of(std::span<const Region> regions, std::span<const TimedFrame> frames, bool backwards) {
  std::vector<Path> paths;
  for (const Region& region : regions) paths.push_back(path_of(region, frames, backwards));
  return paths;
}

/// Positive if the two may be one thing.
float likeness(const Path& forwards, const Path& backwards) {
  constexpr float least_overlap = 0.25F;
  float best = 0;
  float mean = 0;
  for (std::size_t frame = 0; frame < forwards.boxes.size(); ++frame) {
    const float iou = iou_of(forwards.boxes[frame], backwards.boxes[frame]);
    best = std::max(best, iou);
    mean += iou / static_cast<float>(forwards.boxes.size());
  }
  if (best < least_overlap) return 0;
  // Another score or class speaks against it, and at most halves the likeness.
  const float scores_apart = std::abs(forwards.region->score.value_or(1) - backwards.region->score.value_or(1));
  const float unlike = forwards.region->class_id == backwards.region->class_id ? std::min(scores_apart, 1.0F) : 1;
  return (best + mean) * (1 - (unlike / 2));
}

/// For each of `forwards`, its partner or -1.
std::vector<int> partners_of(const std::vector<Path>& forwards, const std::vector<Path>& backwards) {
  const auto bounds_of = [](const std::vector<Path>& paths) {
    std::vector<Box> boxes;
    boxes.reserve(paths.size());
    for (const Path& path : paths) boxes.push_back(path.bounds);
    return boxes;
  };
  std::vector<Pairing> pairings = overlaps(bounds_of(forwards), bounds_of(backwards));
  for (Pairing& pairing : pairings) pairing.gain = likeness(forwards[pairing.row], backwards[pairing.column]);
  return best_assignment(std::move(pairings), static_cast<int>(forwards.size()), static_cast<int>(backwards.size()));
}

Region blended(const Path& forwards, const Path& backwards, std::size_t frame) {
  const Region& first = *forwards.region;
  const Region& last = *backwards.region;
  const float share = (forwards.faded[frame] + 1 - backwards.faded[frame]) / 2;
  // Where the two followers disagree, one is lost, and a straight line is the safer guess.
  const float agreement = iou_of(forwards.boxes[frame], backwards.boxes[frame]);
  const Box box =
      lerp(lerp(first.box(), last.box(), share), lerp(forwards.boxes[frame], backwards.boxes[frame], share), agreement);
  const Region from_first = carried(first, box);
  const Region from_last = carried(last, box);
  Region region = share < 0.5F ? from_first : from_last;
  if (first.score && last.score) region.score = std::lerp(*first.score, *last.score, share);
  if (first.points.size() != last.points.size()) return region;
  for (std::size_t index = 0; index < region.points.size(); ++index)
    region.points[index] = {std::lerp(from_first.points[index].x, from_last.points[index].x, share),
                            std::lerp(from_first.points[index].y, from_last.points[index].y, share)};
  return region;
}

void add_fading(const Path& path, std::vector<std::vector<Region>>& between) {
  for (std::size_t frame = 1; frame <= between.size(); ++frame) {
    // Later the follower sticks to whatever hid the thing, and a tracker would learn that it has stopped.
    if (area(path.boxes[frame]) == 0 || path.faded[frame] > 0.5F) continue;
    Region& region = between[frame - 1].emplace_back(carried(*path.region, path.boxes[frame]));
    region.score = region.score.value_or(1) * (1 - path.faded[frame]);
  }
}

}

std::vector<std::vector<Region>> fill_gap(std::span<const TimedFrame> frames, std::span<const Region> first,
                                          std::span<const Region> last) {
  std::vector<std::vector<Region>> between(frames.size() - 2);
  if (between.empty()) return between;
  const std::vector<Path> forwards = paths_of(first, frames, false);
  const std::vector<Path> backwards = paths_of(last, frames, true);
  const std::vector<int> partners = partners_of(forwards, backwards);
  std::vector<bool> paired(backwards.size());
  for (std::size_t index = 0; index < forwards.size(); ++index) {
    if (partners[index] < 0) {
      add_fading(forwards[index], between);
      continue;
    }
    paired[partners[index]] = true;
    for (std::size_t frame = 1; frame <= between.size(); ++frame)
      between[frame - 1].push_back(blended(forwards[index], backwards[partners[index]], frame));
  }
  for (std::size_t index = 0; index < backwards.size(); ++index)
    if (!paired[index]) add_fading(backwards[index], between);
  return between;
}

}
