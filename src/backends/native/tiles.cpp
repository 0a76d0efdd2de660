// Cutting a picture into tiles, and joining what was found in them.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/native/boxes.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/masks.hpp"

namespace skerry {
namespace {

/// Where the tiles start along one side: on whole pixels, evenly, and with the last one at the end.
std::vector<int> starts(int side, int tile, double overlap) {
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
  const std::vector<int> lefts = starts(width, tile.width, params.number("overlap"));
  const std::vector<int> tops = starts(height, tile.height, params.number("overlap"));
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

/// A thing, or a part of one, as one tile shows it.
struct Sighting {
  const Region* region;
  Box box;
  Box tile;

  /// Whether it ends at a side of its tile beyond which the picture goes on.
  bool cut(const Box& picture) const {
    const float x_reach = tile.width() / 100;
    const float y_reach = tile.height() / 100;
    return (tile.x1 > picture.x1 && box.x1 < tile.x1 + x_reach) ||
           (tile.x2 < picture.x2 && box.x2 > tile.x2 - x_reach) ||
           (tile.y1 > picture.y1 && box.y1 < tile.y1 + y_reach) || (tile.y2 < picture.y2 && box.y2 > tile.y2 - y_reach);
  }
};

struct Link {
  float likeness;
  std::size_t first;
  std::size_t second;
};

/// The pairs that may be one thing, likeliest first. Two tiles can only be expected to agree where both look.
std::vector<Link> links_between(std::span<const Sighting> by_left_side, double least_share) {
  std::vector<Link> links;
  for (std::size_t i = 0; i < by_left_side.size(); ++i) {
    const Sighting& a = by_left_side[i];
    for (std::size_t j = i + 1; j < by_left_side.size() && by_left_side[j].box.x1 < a.box.x2; ++j) {
      const Sighting& b = by_left_side[j];
      if (a.region->parent == b.region->parent || a.region->class_id != b.region->class_id) continue;
      const Box seen_by_both = common(a.tile, b.tile);
      const float of_a = area(common(a.box, seen_by_both));
      const float of_b = area(common(b.box, seen_by_both));
      const float shared = area(common(common(a.box, b.box), seen_by_both));
      if (shared > least_share * std::min(of_a, of_b)) links.push_back({shared / (of_a + of_b - shared), i, j});
    }
  }
  std::ranges::stable_sort(links, std::greater(), &Link::likeness);
  return links;
}

/// Two boxes of one tile stay two things, since that tile's own suppression kept both. Some groups end up empty.
std::vector<std::vector<std::size_t>> grouped(std::span<const Sighting> sightings, std::span<const Link> links) {
  std::vector<std::size_t> group_of(sightings.size());
  std::iota(group_of.begin(), group_of.end(), 0);
  std::vector<std::vector<std::size_t>> groups;
  groups.reserve(sightings.size());
  for (const std::size_t i : group_of) groups.push_back({i});
  const auto tile_of = [&](std::size_t i) { return sightings[i].region->parent; };
  for (const Link& link : links) {
    const std::size_t kept = group_of[link.first];
    std::vector<std::size_t>& joining = groups[group_of[link.second]];
    if (std::ranges::find_first_of(joining, groups[kept], {}, tile_of, tile_of) != joining.end()) continue;
    for (const std::size_t i : joining) {
      group_of[i] = kept;
      groups[kept].push_back(i);
    }
    joining.clear();
  }
  return groups;
}

Region joined(std::span<const Sighting> parts, const Box& picture) {
  const auto merit = [&](const Sighting& part) { return std::pair(!part.cut(picture), part.region->score); };
  const Sighting& best = *std::ranges::max_element(parts, {}, merit);
  Region region = *best.region;
  if (!best.cut(picture) || parts.size() == 1) return region;
  if (!region.map.axis_aligned())
    return *std::ranges::max_element(parts, {}, [](const Sighting& part) { return area(part.box); })->region;

  Box box = best.box;
  std::vector<MaskReader> masks;
  for (const Sighting& part : parts) {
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
  const List tiles = call.inputs[1].is_list() ? call.inputs[1].list() : List{call.inputs[1]};
  std::vector<Sighting> sightings;
  for (const Region& region : found) {
    const auto tile = static_cast<std::size_t>(region.parent.value_or(-1));
    if (tile >= tiles.size() || tiles[tile].empty())
      fail("a region was not found in one of the tiles; give 'tiles' what detect was given as 'regions'");
    if (region.valid()) sightings.push_back({&region, region.box(), tiles[tile].region().box()});
  }
  std::ranges::stable_sort(sightings, {}, [](const Sighting& sighting) { return sighting.box.x1; });
  Box picture = sightings.empty() ? Box() : sightings[0].tile;
  for (const Region& tile : call.inputs[1].regions()) picture = bounds(picture, tile.box());

  std::vector<Region> things;
  for (const auto& group : grouped(sightings, links_between(sightings, operation.params.number("overlap")))) {
    std::vector<Sighting> parts;
    parts.reserve(group.size());
    for (const std::size_t i : group) parts.push_back(sightings[i]);
    if (!parts.empty()) things.emplace_back(joined(parts, picture)).parent.reset();
  }
  std::ranges::stable_sort(things, std::greater(), &Region::score);
  call.outputs[0] = std::move(things);
}

const bool added = add_kernel("native", {"tiles", tiles}) && add_kernel("native", {"merge_tiles", merge_tiles});

}
}
