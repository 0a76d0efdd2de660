#include "backends/native/suppression.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "backends/native/boxes.hpp"

namespace skerry {
namespace {

/// The boxes kept so far in one group, in the order of their left sides, so that a box meets only those near it.
class KeptBoxes {
 public:
  void add(const Box& box, std::size_t cluster) { entries_.insert(from(box.x1), {box, cluster}); }

  /// The first cluster whose kept box overlaps the box by more than `iou`.
  std::optional<std::size_t> suppressor_of(const Box& box, float iou) const {
    // Such a box's left side is less than width * (1 / iou - 1) away; the rest is room for rounding.
    const float reach = iou > 0 ? box.width() * ((1 / iou) - 0.99F) : std::numeric_limits<float>::infinity();
    const float last = std::min(box.x1 + reach, box.x2);
    std::optional<std::size_t> suppressor;
    for (auto entry = from(box.x1 - reach); entry != entries_.end() && entry->box.x1 <= last; ++entry)
      if ((!suppressor || entry->cluster < *suppressor) && iou_of(entry->box, box) > iou) suppressor = entry->cluster;
    return suppressor;
  }

 private:
  struct Entry {
    Box box;
    std::size_t cluster;
  };

  std::vector<Entry>::const_iterator from(float x) const {
    return std::ranges::partition_point(entries_, [x](const Entry& entry) { return entry.box.x1 < x; });
  }

  std::vector<Entry> entries_;
};

/// The normal distribution with the mean and the covariance of a rotated box.
struct Gaussian {
  explicit Gaussian(const NmsBox& box) : x((box.box.x1 + box.box.x2) / 2.0), y((box.box.y1 + box.box.y2) / 2.0) {
    const double along = std::pow(box.box.width(), 2) / 12;
    const double across = std::pow(box.box.height(), 2) / 12;
    const double c = std::cos(box.angle);
    const double s = std::sin(box.angle);
    xx = (along * c * c) + (across * s * s);
    yy = (along * s * s) + (across * c * c);
    xy = (along - across) * c * s;
    spread = std::sqrt(along * across);
  }

  /// Whether their Bhattacharyya distance is under `bound`.
  bool near(const Gaussian& other, double bound) const {
    const double a = (xx + other.xx) / 2;
    const double b = (xy + other.xy) / 2;
    const double d = (yy + other.yy) / 2;
    const double determinant = (a * d) - (b * b);
    const double dx = x - other.x;
    const double dy = y - other.y;
    const double apart = ((d * dx * dx) - (2 * b * dx * dy) + (a * dy * dy)) / (8 * determinant);
    return apart < bound && apart + (std::log(determinant / (spread * other.spread)) / 2) < bound;
  }

  double x;
  double y;
  double xx;
  double xy;
  double yy;
  /// The root of the covariance's determinant.
  double spread;
};

/// Positive if `c` is clockwise of `b`, seen from `a`.
double cross(Point a, Point b, Point c) {
  return ((0.0 + b.x - a.x) * (0.0 + c.y - a.y)) - ((0.0 + b.y - a.y) * (0.0 + c.x - a.x));
}

double signed_area(std::span<const Point> polygon) {
  double twice = 0;
  for (std::size_t i = 2; i < polygon.size(); ++i) twice += cross(polygon[0], polygon[i - 1], polygon[i]);
  return twice / 2;
}

/// Clips one by each side of the other (Sutherland and Hodgman).
double quad_iou(const Quad& a, const Quad& b) {
  const double turn = std::copysign(1.0, signed_area(b));
  std::vector<Point> shared(a.begin(), a.end());
  for (std::size_t side = 0; side < 4; ++side) {
    const auto depth = [&](Point point) { return turn * cross(b[side], b[(side + 1) % 4], point); };
    std::vector<Point> inside;
    for (std::size_t i = 0; i < shared.size(); ++i) {
      const Point from = shared[i];
      const Point to = shared[(i + 1) % shared.size()];
      if (depth(from) >= 0) inside.push_back(from);
      if ((depth(from) >= 0) == (depth(to) >= 0)) continue;
      const auto part = static_cast<float>(depth(from) / (depth(from) - depth(to)));
      inside.push_back({std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part)});
    }
    shared = std::move(inside);
  }
  const double both = std::abs(signed_area(shared));
  return std::min(both / (std::abs(signed_area(a)) + std::abs(signed_area(b)) - both), 1.0);
}

/// The quadrilaterals kept so far in one group. They are filed by the power of two above their bounds' width and then
/// by their left sides, so that each meets only those near it, however much the sizes differ.
class KeptQuads {
 public:
  void add(const Box& box, const Quad& quad) {
    const double above_width = std::exp2(std::logb(std::max(1.0, double{box.x2} - box.x1)) + 1);
    by_width_[above_width].insert({box.x1, {box, &quad}});
  }

  bool suppress(const Box& box, const Quad& quad, float iou) const {
    for (const auto& [width, entries] : by_width_)
      for (auto entry = entries.lower_bound(box.x1 - width); entry != entries.end() && entry->first < box.x2; ++entry)
        if (area(intersection(box, entry->second.box)) > 0 && quad_iou(quad, *entry->second.quad) > iou) return true;
    return false;
  }

 private:
  struct Entry {
    Box box;
    const Quad* quad;
  };

  std::map<double, std::multimap<double, Entry>> by_width_;
};

}

std::vector<std::vector<std::size_t>> suppress(std::vector<NmsBox> boxes, std::optional<float> iou, std::size_t limit,
                                               bool with_suppressed) {
  std::vector<std::vector<std::size_t>> clusters;
  std::map<int, KeptBoxes> groups;
  if (iou) transpose_if_stacked(boxes);
  for (std::size_t i = 0; i < boxes.size() && (with_suppressed || clusters.size() < limit); ++i) {
    const auto& [box, group, angle] = boxes[i];
    if (const std::optional<std::size_t> suppressor = iou ? groups[group].suppressor_of(box, *iou) : std::nullopt) {
      if (with_suppressed) clusters[*suppressor].push_back(i);
    } else if (clusters.size() < limit) {
      if (iou) groups[group].add(box, clusters.size());
      clusters.push_back({i});
    }
  }
  return clusters;
}

std::vector<std::vector<std::size_t>> suppress_rotated(std::span<const NmsBox> boxes, float iou, std::size_t limit) {
  // ProbIoU is 1 - sqrt(1 - exp(-distance)).
  const double bound = -std::log1p(-std::pow(1.0 - iou, 2));
  std::vector<std::vector<std::size_t>> kept;
  std::map<int, std::vector<Gaussian>> groups;
  for (std::size_t i = 0; i < boxes.size() && kept.size() < limit; ++i) {
    std::vector<Gaussian>& better = groups[boxes[i].group];
    const Gaussian gaussian(boxes[i]);
    if (std::ranges::none_of(better, [&](const Gaussian& other) { return gaussian.near(other, bound); }))
      kept.push_back({i});
    better.push_back(gaussian);
  }
  return kept;
}

std::vector<std::vector<std::size_t>> suppress_quads(std::vector<NmsBox> boxes, std::span<const Quad> quads, float iou,
                                                     std::size_t limit) {
  std::vector<std::vector<std::size_t>> kept;
  std::map<int, KeptQuads> groups;
  transpose_if_stacked(boxes);
  for (std::size_t i = 0; i < boxes.size() && kept.size() < limit; ++i) {
    KeptQuads& better = groups[boxes[i].group];
    if (better.suppress(boxes[i].box, quads[i], iou)) continue;
    better.add(boxes[i].box, quads[i]);
    kept.push_back({i});
  }
  return kept;
}

}
