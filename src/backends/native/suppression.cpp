#include "backends/native/suppression.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "backends/native/boxes.hpp"

namespace skerry {
namespace {

/// The survivors of one group, in the order of their left sides, so that a box meets only those near it.
class Survivors {
 public:
  void add(const Box& box, std::size_t cluster) { entries_.insert(from(box.x1), {box, cluster}); }

  /// The first cluster whose survivor overlaps the box by more than `iou`.
  std::optional<std::size_t> winner_over(const Box& box, float iou) const {
    // Such a survivor's left side is less than width * (1 / iou - 1) away; the rest is room for rounding.
    const float reach = iou > 0 ? box.width() * ((1 / iou) - 0.99F) : std::numeric_limits<float>::infinity();
    const float last = std::min(box.x1 + reach, box.x2);
    std::optional<std::size_t> winner;
    for (auto entry = from(box.x1 - reach); entry != entries_.end() && entry->box.x1 <= last; ++entry)
      if ((!winner || entry->cluster < *winner) && overlap(entry->box, box) > iou) winner = entry->cluster;
    return winner;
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

/// The normal distribution with the mean and the covariance of a turned box.
struct Blob {
  explicit Blob(const Contender& box) : x((box.box.x1 + box.box.x2) / 2.0), y((box.box.y1 + box.box.y2) / 2.0) {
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
  bool near(const Blob& other, double bound) const {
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

}

std::vector<std::vector<std::size_t>> suppress(std::vector<Contender> contenders, std::optional<float> iou,
                                               std::size_t limit, bool with_losers) {
  std::vector<std::vector<std::size_t>> clusters;
  std::map<int, Survivors> groups;
  if (iou) lay_side_by_side(contenders);
  for (std::size_t i = 0; i < contenders.size() && (with_losers || clusters.size() < limit); ++i) {
    const auto& [box, group, angle] = contenders[i];
    if (const std::optional<std::size_t> winner = iou ? groups[group].winner_over(box, *iou) : std::nullopt) {
      if (with_losers) clusters[*winner].push_back(i);
    } else if (clusters.size() < limit) {
      if (iou) groups[group].add(box, clusters.size());
      clusters.push_back({i});
    }
  }
  return clusters;
}

std::vector<std::vector<std::size_t>> suppress_turned(std::span<const Contender> contenders, float iou,
                                                      std::size_t limit) {
  // ProbIoU is 1 - sqrt(1 - exp(-distance)).
  const double bound = -std::log1p(-std::pow(1.0 - iou, 2));
  std::vector<std::vector<std::size_t>> survivors;
  std::map<int, std::vector<Blob>> groups;
  for (std::size_t i = 0; i < contenders.size() && survivors.size() < limit; ++i) {
    std::vector<Blob>& better = groups[contenders[i].group];
    const Blob blob(contenders[i]);
    if (std::ranges::none_of(better, [&](const Blob& other) { return blob.near(other, bound); }))
      survivors.push_back({i});
    better.push_back(blob);
  }
  return survivors;
}

}
