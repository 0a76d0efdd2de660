#include "backends/native/zone_timer.hpp"

#include <cmath>

namespace skerry {
namespace {

constexpr double grace_seconds = 1;
/// A track within this share of its height of the outline is at the edge, however steady its box is.
constexpr double edge_margin = 0.05;

}

bool ZoneTimer::see(const Anchor& anchor, const Zone& zone, double clock) {
  if (!zone.contains(anchor.place)) {
    if (anchor.predicted || !inside_at_ || went_away_) return false;
    if (!outside_since_) outside_since_ = clock;
    const double edge = (edge_margin * anchor.height) + std::hypot(anchor.tremble.x + std::abs(anchor.shift.x),
                                                                   anchor.tremble.y + std::abs(anchor.shift.y));
    went_away_ = zone.distance_to_outline(anchor.place) > edge;
    return false;
  }
  if (inside_at_ && clock - outside_since_.value_or(clock) <= grace_seconds) {
    visit_ += clock - *inside_at_;
    total_ += clock - *inside_at_;
  } else if (went_away_) {
    visit_ = 0;
  }
  inside_at_ = clock;
  outside_since_.reset();
  went_away_ = false;
  return true;
}

}
