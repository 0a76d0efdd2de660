// Says how far a track's anchor can be trusted. It smooths nothing, so that a steady track is never late.
//
// A detector's box goes wrong in three ways, and each shows against the track's own past:
//
//   it jumps for a frame     y:      90   90  110   90     110 is far from the 90 that was `expected`
//   it trembles              y:      95  105   95  105     the misses of the expectation alternate in sign
//   it changes size          top:    10   10   10   10     the top has stayed, so the legs are hidden,
//                            bottom: 90   90   60   60     and the anchor's `shift` is -30
#pragma once

#include <cmath>
#include <optional>

#include "skerry/op.hpp"

namespace skerry {

/// No box trembles by more than this share of its height.
inline constexpr double largest_tremble = 0.5;

/// A track's anchor on one frame.
struct Anchor {
  Point place;
  /// Where the last two detections lead, unless they are too long ago.
  std::optional<Point> expected;
  /// How far noise may have moved it along each axis: about three standard deviations.
  Point tremble;
  /// How far a sudden change of the box's size has moved it.
  Point shift;
  /// Of the box.
  double height = 0;
  bool predicted = false;
  /// It is predicted beyond the time at which the next detection was due, so the detector has missed it.
  bool held = false;
  /// The box's height has changed suddenly within the last second.
  bool resized = false;
};

class AnchorFilter {
 public:
  /// Only detected regions change its state. `params` has the `anchor`.
  Anchor see(const Region& region, const Params& params, double clock);

  bool has_detection() const { return detected_at_.has_value(); }

 private:
  /// One coordinate, with a constant-velocity model.
  struct Motion {
    double position = 0;
    double velocity = 0;

    double expected(double elapsed) const { return position + (velocity * elapsed); }
    void update(double next, double elapsed) { *this = {next, elapsed > 0 ? (next - position) / elapsed : 0}; }
  };

  /// Estimates the standard deviation of a coordinate's noise from the misses of its `Motion`.
  class Noise {
   public:
    void update(double miss);
    double deviation() const;

   private:
    double last_miss_ = 0;
    double recent_ = 0;
    double lasting_ = 0;
    int samples_ = 0;
  };

  /// The box and its anchor along x or y.
  class Axis {
   public:
    /// `interval` is the time between the two detections before, or 0 if they say nothing of this one.
    void update(double low, double high, double anchor, double elapsed, double interval);

    double expected(double elapsed) const { return anchor_.expected(elapsed); }
    float tremble(double height) const;
    float shift() const { return static_cast<float>(shift_); }
    bool resized() const;

   private:
    void update_size(double low, double high, double anchor, double elapsed, bool moving);
    /// How far this growth of the box has moved the anchor. The sides are extrapolated `ahead` seconds.
    double shift_by(double growth, double low, double high, double anchor, double ahead) const;

    Motion low_;
    Motion high_;
    Motion anchor_;
    Noise noise_;
    double usual_size_ = 0;
    double last_growth_ = 0;
    /// A sum in which each earlier growth counts half as much as the next.
    double recent_growth_ = 0;
    /// For how long the size has been another than the usual one.
    std::optional<double> unusual_for_;
    double shift_ = 0;
    /// Where the shift left the anchor.
    double shifted_to_ = 0;
  };

  Axis x_;
  Axis y_;
  std::optional<double> detected_at_;
  double interval_ = 0;
  /// The detector's own interval. Longer ones may span a miss.
  double shortest_interval_ = INFINITY;
};

/// The region's `first_box`, which it must have. A smaller box may show only a part of the thing, so it is grown to the
/// region's size, in the way that leaves the least movement between the two.
Region first_sighting(const Region& region);

}
