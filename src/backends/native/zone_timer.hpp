// Times one track's visits to one zone.
#pragma once

#include <optional>

#include "backends/native/anchor_filter.hpp"
#include "ops/zones.hpp"

namespace skerry {

/// The time between two sightings inside counts, unless the track was detected outside for over a second. Then the
/// timer has paused, if it only hovered at the edge, or else a new visit begins.
class ZoneTimer {
 public:
  /// Returns whether the anchor is inside.
  bool see(const Anchor& anchor, const Zone& zone, double clock);

  /// The seconds of the latest visit, and of all.
  double visit() const { return visit_; }
  double total() const { return total_; }

 private:
  double visit_ = 0;
  double total_ = 0;
  std::optional<double> inside_at_;
  std::optional<double> outside_since_;
  bool went_away_ = false;
};

}
