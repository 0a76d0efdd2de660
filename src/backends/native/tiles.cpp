// Sliced inference: cuts a picture into tiles, and merges what was detected in them.
//
// A car that a tile's side truncates is a small box in that tile and a whole one in the next, so their IoU is low.
// Boxes are therefore compared only inside the area that both tiles cover, where they should agree. Matching boxes are
// grouped, best match first, and each group gives its untruncated box, or else the bounds of its parts.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/native/boxes.hpp"
#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/masks.hpp"

namespace skerry {
namespace {

/// Where the tiles start along one side: on whole pixels, evenly, and with the last one at the end.
std::vector<int> tile_starts(int side, int tile, double overlap) {
  const int stride = std::max(1, static_cast<int>((tile * (1 - overlap)) + 1e-6));
  const int steps = (side - tile + stride - 1) / stride;
  std::vector<int> places{0};
  for (std::int64_t i = 1; i <= steps; ++i) places.push_back(static_cast<int>(i * (side - tile) / steps));
  return places;
}

void tiles(const Operation& operation, Call& call) {
  constexpr std::size_t most_tiles = 4096;
  const Params& params = operation.params;
  const auto [width, height] = call.inputs[0].image().size();
  const Size tile{std::min(params.size("size").width, width), std::min(params.size("size").height, height)};
  const std::vector<int> lefts = tile_starts(width, tile.width, params.number("overlap"));
  const std::vector<int> tops = tile_starts(height, tile.height, params.number("overlap"));
  if (lefts.size() * tops.size() > most_tiles)
    fail("a picture of {}x{} takes {} tiles, over the limit of {}; make them larger, or overlap less", width, height,
         lefts.size() * tops.size(), most_tiles);
  List regions;
  const auto add = [&](double x, double y, Size size) {
    regions.emplace_back(Region{.map = {{1.0 * size.width, 0, x, 0, 1.0 * size.height, y, 0, 0, 1}}});
  };
  for (const int top : tops)
    for (const int left : lefts) add(left, top, tile);
  if (params.flag("whole") && regions.size() > 1) add(0, 0, {width, height});
  call.outputs[0] = std::move(regions);
}

/// An object, or a part of one, as one tile shows it.
struct TileDetection {
  const Region* region;
  Box box;
  Box tile;

  /// Whether it ends at a side of its tile beyond which the picture goes on.
  bool is_truncated(const Box& picture) const {
    const float x_reach = tile.width() / 100;
    const float y_reach = tile.height() / 100;
    return (tile.x1 > picture.x1 && box.x1 < tile.x1 + x_reach) ||
           (tile.x2 < picture.x2 && box.x2 > tile.x2 - x_reach) ||
           (tile.y1 > picture.y1 && box.y1 < tile.y1 + y_reach) || (tile.y2 < picture.y2 && box.y2 > tile.y2 - y_reach);
  }
};

struct Match {
  float iou;
  std::size_t first;
  std::size_t second;
};

/// The pairs that may be one object, likeliest first. Two tiles can only be expected to agree where both look.
std::vector<Match> find_matches(std::span<const TileDetection> by_left_side, double min_overlap) {
  std::vector<Match> matches;
  for (std::size_t i = 0; i < by_left_side.size(); ++i) {
    const TileDetection& a = by_left_side[i];
    for (std::size_t j = i + 1; j < by_left_side.size() && by_left_side[j].box.x1 < a.box.x2; ++j) {
      const TileDetection& b = by_left_side[j];
      if (a.region->parent == b.region->parent || a.region->class_id != b.region->class_id) continue;
      const Box seen_by_both = intersection(a.tile, b.tile);
      const float of_a = area(intersection(a.box, seen_by_both));
      const float of_b = area(intersection(b.box, seen_by_both));
      const float shared = area(intersection(intersection(a.box, b.box), seen_by_both));
      if (shared > min_overlap * std::min(of_a, of_b)) matches.push_back({shared / (of_a + of_b - shared), i, j});
    }
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::iou);
  return matches;
}

/// Two boxes of one tile stay two objects, since that tile's own suppression kept both. Some groups end up empty.
std::vector<std::vector<std::size_t>> grouped(std::span<const TileDetection> detections,
                                              std::span<const Match> matches) {
  std::vector<std::size_t> group_of(detections.size());
  std::iota(group_of.begin(), group_of.end(), 0);
  std::vector<std::vector<std::size_t>> groups;
  groups.reserve(detections.size());
  for (const std::size_t i : group_of) groups.push_back({i});
  const auto tile_of = [&](std::size_t i) { return detections[i].region->parent; };
  for (const Match& match : matches) {
    const std::size_t kept = group_of[match.first];
    std::vector<std::size_t>& joining = groups[group_of[match.second]];
    if (std::ranges::find_first_of(joining, groups[kept], {}, tile_of, tile_of) != joining.end()) continue;
    for (const std::size_t i : joining) {
      group_of[i] = kept;
      groups[kept].push_back(i);
    }
    joining.clear();
  }
  return groups;
}

Region joined(std::span<const TileDetection> parts, const Box& picture) {
  const auto rank = [&](const TileDetection& part) {
    return std::pair(!part.is_truncated(picture), part.region->score);
  };
  const TileDetection& best = *std::ranges::max_element(parts, {}, rank);
  Region region = *best.region;
  if (!best.is_truncated(picture) || parts.size() == 1) return region;
  if (!region.map.axis_aligned())
    return *std::ranges::max_element(parts, {}, [](const TileDetection& part) { return area(part.box); })->region;

  Box box = best.box;
  std::vector<MaskReader> masks;
  for (const TileDetection& part : parts) {
    box = bounds(box, part.box);
    if (part.region->mask) masks.emplace_back(*part.region, *part.region->mask);
  }
  region.map = Transform::onto(box);
  region.mask.reset();
  if (!masks.empty() && region.frame_size.known()) {
    paint_mask(region, region.frame_size, [&](Point place) {
      return std::ranges::any_of(masks, [&](const MaskReader& covers) { return covers(place); });
    });
  }
  return region;
}

void merge_tiles(const Operation& operation, Call& call) {
  if (call.inputs[0].empty() || call.inputs[1].empty()) return;
  const std::vector<Region> found = call.inputs[0].regions();
  const std::span<const Data> tiles = entries_of(call.inputs[1]);
  std::vector<TileDetection> detections;
  for (const Region& region : found) {
    const auto tile = static_cast<std::size_t>(region.parent.value_or(-1));
    if (tile >= tiles.size() || tiles[tile].empty())
      fail("a region was not found in one of the tiles; give 'tiles' what detect was given as 'regions'");
    if (region.valid()) detections.push_back({&region, region.box(), tiles[tile].region().box()});
  }
  std::ranges::stable_sort(detections, {}, [](const TileDetection& detection) { return detection.box.x1; });
  Box picture = detections.empty() ? Box() : detections[0].tile;
  for (const Region& tile : call.inputs[1].regions()) picture = bounds(picture, tile.box());

  std::vector<Region> objects;
  for (const auto& group : grouped(detections, find_matches(detections, operation.params.number("overlap")))) {
    std::vector<TileDetection> parts;
    parts.reserve(group.size());
    for (const std::size_t i : group) parts.push_back(detections[i]);
    if (!parts.empty()) objects.emplace_back(joined(parts, picture)).parent.reset();
  }
  std::ranges::stable_sort(objects, std::greater(), &Region::score);
  call.outputs[0] = std::move(objects);
}

const bool added = add_kernel("native", {"tiles", tiles}) && add_kernel("native", {"merge_tiles", merge_tiles});

}
}
