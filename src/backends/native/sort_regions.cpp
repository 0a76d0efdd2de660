// The kernel of `sort_regions`. For reading order it estimates the page's tilt, undoes it, and groups the regions into
// lines by their heights:
//
//             [c]
//        [b]      [f]                [a]  [b]  [c]
//   [a]      [e]          becomes    [d]  [e]  [f]
//       [d]
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/entries.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

/// A region, with where the current order measures it.
struct Entry {
  Data data;
  double x = 0;
  double y = 0;
  double height = 0;

  const Region& region() const { return data.region(); }
};

/// Pairs of a value and its weight.
double weighted_median(std::vector<std::pair<double, double>> values) {
  std::ranges::sort(values);
  double rest = 0;
  for (const auto& [value, weight] : values) rest += weight / 2;
  for (const auto& [value, weight] : values) {
    rest -= weight;
    if (rest <= 0) return value;
  }
  return 0;
}

/// Upright boxes of words show a tilt only by how each lies to the one that follows it closely.
double tilt_between_neighbours(std::span<const Entry> entries) {
  std::vector<Box> boxes;
  for (const Entry& entry : entries) boxes.push_back(entry.region().box());
  const auto middle = [](const Box& box) { return (double{box.y1} + box.y2) / 2; };
  std::ranges::sort(boxes, {}, middle);
  // A neighbour is at about the same height, and so it is near in this order.
  constexpr std::size_t reach = 64;
  std::vector<std::pair<double, double>> angles;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    for (std::size_t j = i - std::min(i, reach); j < std::min(boxes.size(), i + reach); ++j) {
      const Box& a = boxes[i];
      const Box& b = boxes[j];
      const double height = std::min(a.height(), b.height());
      const double run = (double{b.x1} + b.x2 - a.x1 - a.x2) / 2;
      const double rise = middle(b) - middle(a);
      if (run > 0 && std::abs(double{b.x1} - a.x2) < 1.5 * height && std::abs(rise) < 0.6 * height)
        angles.emplace_back(std::atan2(rise, run), 1);
    }
  }
  // A few such pairs may be chance.
  return angles.size() >= 3 && 3 * angles.size() >= boxes.size() ? weighted_median(std::move(angles)) : 0;
}

/// In radians, clockwise, within an eighth of a turn. Long regions count most, since their angles are the most exact.
double tilt_of(std::span<const Entry> entries) {
  std::vector<std::pair<double, double>> angles;
  bool any_tilted = false;
  for (const Entry& entry : entries) {
    const std::array<Point, 4> corners = entry.region().corners();
    const double angle = std::atan2(double{corners[1].y} - corners[0].y, double{corners[1].x} - corners[0].x);
    angles.emplace_back(std::remainder(angle, std::numbers::pi / 2),
                        std::max(entry.region().width(), entry.region().height()));
    any_tilted |= std::abs(angles.back().first) > 1e-6;
  }
  return any_tilted ? weighted_median(std::move(angles)) : tilt_between_neighbours(entries);
}

void sort_for_reading(std::vector<Entry>& entries) {
  const double tilt = tilt_of(entries);
  const auto along = [&](Point at) { return (at.x * std::cos(tilt)) + (at.y * std::sin(tilt)); };
  const auto down = [&](Point at) { return (at.y * std::cos(tilt)) - (at.x * std::sin(tilt)); };
  for (Entry& entry : entries) {
    const Region& region = entry.region();
    entry.x = along(region.center());
    entry.y = down(region.center());
    const auto [top, bottom] = std::ranges::minmax(region.corners(), {}, down);
    // The upright box of tilted text is taller than the text already.
    const double width = region.box().width();
    const double height = region.box().height();
    entry.height = region.map.axis_aligned() ? std::max(height - (width * std::abs(std::tan(tilt))), height / 4)
                                             : down(bottom) - down(top);
  }
  std::ranges::stable_sort(entries, {}, &Entry::y);
  for (auto first = entries.begin(); first != entries.end();) {
    // A line takes regions while they are within half a height of its mean centre.
    double centres = 0;
    double heights = 0;
    auto end = first;
    for (double count = 0; end != entries.end(); ++end, ++count) {
      if (count > 0 && end->y - (centres / count) > ((heights / count) + end->height) / 4) break;
      centres += end->y;
      heights += end->height;
    }
    std::ranges::stable_sort(first, end, {}, &Entry::x);
    first = end;
  }
}

void sort_by_top_left(std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    std::array<Point, 4> corners = entry.region().corners();
    std::ranges::sort(corners, {}, &Point::x);
    const Point corner = std::ranges::min(corners[0], corners[1], {}, &Point::y);
    entry.x = std::round(corner.x);
    entry.y = std::round(corner.y);
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return std::pair(entry.y, entry.x); });
  // Each moves ahead of those before it that are on its right and about as high. The bound keeps this linear.
  constexpr double tolerance = 10;
  constexpr std::size_t reach = 1000;
  for (std::size_t i = 1; i < entries.size(); ++i) {
    for (std::size_t j = i; j > i - std::min(i, reach); --j) {
      if (entries[j].y - entries[j - 1].y >= tolerance || entries[j].x >= entries[j - 1].x) break;
      std::swap(entries[j], entries[j - 1]);
    }
  }
}

/// The least comes first. NaN stands for an attribute that the region lacks.
double key_of(const Region& region, std::string_view by) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  if (by == "score") return region.score ? -*region.score : none;
  if (by == "area") return -double{region.width()} * region.height();
  if (by == "width") return -region.width();
  if (by == "height") return -region.height();
  if (by == "x") return region.center().x;
  if (by == "y") return region.center().y;
  if (by == "class") return region.class_id ? *region.class_id : none;
  return region.id ? static_cast<double>(*region.id) : none;
}

void sort_regions(const Operation& operation, Call& call) {
  if (call.inputs[0].empty()) return;
  std::vector<Entry> entries;
  for (const Data& data : entries_of(call.inputs[0]))
    if (!unusable(data)) entries.push_back({data});

  const std::string& by = operation.params.text("by");
  const bool reverse = operation.params.flag("reverse");
  if (by == "reading" || by == "top_left") {
    if (by == "reading") sort_for_reading(entries);
    if (by == "top_left") sort_by_top_left(entries);
    if (reverse) std::ranges::reverse(entries);
  } else {
    for (Entry& entry : entries) entry.x = key_of(entry.region(), by) * (reverse ? -1 : 1);
    const auto lacking = std::ranges::stable_partition(entries, [](const Entry& it) { return !std::isnan(it.x); });
    std::ranges::stable_sort(entries.begin(), lacking.begin(), {}, &Entry::x);
  }
  List sorted;
  sorted.reserve(entries.size());
  for (Entry& entry : entries) sorted.push_back(std::move(entry.data));
  call.outputs[0] = std::move(sorted);
}

const bool added = add_kernel("native", {"sort_regions", sort_regions});

}
}
