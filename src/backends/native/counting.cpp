#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "backends/native/state.hpp"
#include "core/kernel_table.hpp"
#include "skerry/state.hpp"

namespace skerry {
namespace {

/// Skipped input stays skipped, so that a `track` downstream does not take it for an empty frame.
template <class Test>
void keep_those(Call& call, const Test& passes) {
  if (call.inputs[0].empty()) return;
  List kept;
  for (const Data& entry : call.inputs[0].is_list() ? call.inputs[0].list() : call.inputs.first(1))
    if (!unusable(entry) && passes(entry.region())) kept.push_back(entry);
  call.outputs[0] = std::move(kept);
}

bool passes_filter(const Region& region, const Params& params) {
  if (params.has("classes")) {
    const auto names_it = [&](const std::string& name) {
      return name == region.label || (region.class_id && name == std::to_string(*region.class_id));
    };
    if (std::ranges::none_of(params.texts("classes"), names_it)) return false;
  }
  const auto reaches = [&](std::optional<float> value, const char* key) {
    return !params.has(key) || value >= static_cast<float>(params.number(key));
  };
  const auto fits = [](Point inner, Point outer) { return inner.x <= outer.x && inner.y <= outer.y; };
  const auto limit = [&](const char* key) {
    return Point{static_cast<float>(params.size(key).width), static_cast<float>(params.size(key).height)};
  };
  const Point size{region.width(), region.height()};
  return reaches(region.score, "score") && reaches(region.age, "min_age") &&
         (!params.has("min_size") || fits(limit("min_size"), size)) &&
         (!params.has("max_size") || fits(size, limit("max_size")));
}

void filter_regions(const Operation& operation, Call& call) {
  keep_those(call, [&](const Region& region) { return passes_filter(region, operation.params); });
}

Point anchor_of(const Region& region, const Params& params) {
  if (params.text("anchor") == "center") return region.center();
  const Box box = region.box();
  return {(box.x1 + box.x2) / 2, box.y2};
}

std::vector<Point> points_of(const Data& numbers) {
  const std::vector<double> all = numbers.tensor().numbers();
  std::vector<Point> points;
  for (std::size_t k = 0; k + 1 < all.size(); k += 2)
    points.push_back({static_cast<float>(all[k]), static_cast<float>(all[k + 1])});
  return points;
}

/// Twice the area of the triangle: positive if `place` is to the right of the way from `from` to `to`.
double turn(Point from, Point to, Point place) {
  return (double{to.x - from.x} * (place.y - from.y)) - (double{to.y - from.y} * (place.x - from.x));
}

/// The outline counts as inside, since a box that the frame cuts off stands exactly on the frame's edge.
bool encloses(std::span<const Point> polygon, Point place) {
  bool inside = false;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Point a = polygon[i];
    const Point b = polygon[(i + 1) % polygon.size()];
    const double side = turn(a, b, place);
    if (side == 0 && (place.x - a.x) * (place.x - b.x) <= 0 && (place.y - a.y) * (place.y - b.y) <= 0) return true;
    if ((a.y > place.y) != (b.y > place.y) && (side > 0) == (b.y > a.y)) inside = !inside;
  }
  return inside;
}

void in_zone(const Operation& operation, Call& call) {
  std::vector<Point> zone = points_of(call.inputs[1]);
  if (call.inputs[1].tensor().shape().size() == 1)
    zone = {zone[0], {zone[1].x, zone[0].y}, zone[1], {zone[0].x, zone[1].y}};
  keep_those(call, [&](const Region& region) { return encloses(zone, anchor_of(region, operation.params)); });
}

void first_seen(const Operation& /*operation*/, Call& call) {
  auto& seen = state_of<PerTrack<bool>>(call);
  keep_those(call, [&](const Region& region) { return !std::exchange(seen.of(region, call), true); });
}

struct Traffic {
  /// For each line, where the track last was that is clear of it.
  PerTrack<std::vector<std::optional<Point>>> clear_places;
  /// By line and direction.
  std::map<std::pair<std::size_t, int>, std::int64_t> counts;
};

Tensor whole_number(std::int64_t number) { return Tensor::of(DType::i64, {}, {static_cast<double>(number)}); }

void crossings(const Operation& operation, Call& call) {
  if (call.inputs[0].empty()) return;
  auto& traffic = state_of<Traffic>(call);
  const std::vector<Point> ends = points_of(call.inputs[1]);
  List events;
  for (const Region& region : call.inputs[0].regions()) {
    if (!region.valid()) continue;
    auto& clear_places = traffic.clear_places.of(region, call);
    clear_places.resize(ends.size() / 2);
    const Point now = anchor_of(region, operation.params);
    const double margin = operation.params.number("margin") * region.box().height();
    for (std::size_t line = 0; line < clear_places.size(); ++line) {
      const Point a = ends[2 * line];
      const Point b = ends[(2 * line) + 1];
      const double side = turn(a, b, now);
      if (!std::isgreater(std::abs(side), margin * std::hypot(b.x - a.x, b.y - a.y))) continue;
      const std::optional<Point> before = std::exchange(clear_places[line], now);
      if (!before || side * turn(a, b, *before) >= 0 || turn(*before, now, a) * turn(*before, now, b) > 0) continue;
      const int direction = side > 0 ? 1 : -1;
      events.emplace_back(Record{{"region", region},
                                 {"line", whole_number(static_cast<std::int64_t>(line))},
                                 {"direction", whole_number(direction)},
                                 {"count", whole_number(++traffic.counts[{line, direction}])}});
    }
  }
  call.outputs[0] = std::move(events);
}

const bool added = add_kernel("native", {"filter_regions", filter_regions}) &&
                   add_kernel("native", {"in_zone", in_zone}) && add_kernel("native", {"first_seen", first_seen}) &&
                   add_kernel("native", {"crossings", crossings});

}
}
