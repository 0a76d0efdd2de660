// Says how far a track's anchor can be trusted. It smooths nothing, so that a steady track is never late.
//
// A detector's box goes wrong in three ways, and each shows against the track's own past:
//
//   it jumps for a frame     y: 90  90  110  90       110 is far from the 90 that was expected
//   it trembles              y: 95 105   95 105       the misses of the expectation alternate in sign
//   it changes size          h: 80  80   50  50       the legs are hidden, so y may be off by 30
#pragma once

#include "skerry/op.hpp"

namespace skerry {

/// A track's anchor on one frame.
struct Anchor {
  Point place;
  /// Where the last two detections lead, unless they are too long ago.
  std::optional<Point> expected;
  /// How far from `place` the truth may be along each axis, for the tremble and for a sudden change of size.
  Point doubt;
  /// Of the box.
  double height = 0;
  bool predicted = false;
  bool resized = false;
};

class AnchorFilter {
 public:
  /// Only detected regions change its state. `params` has the `anchor`.
  Anchor see(const Region& region, const Params& params, double clock);

 private:
  /// One coordinate of the anchor, with a constant-velocity model.
  class Motion {
   public:
    double expected(double elapsed) const { return position_ + (velocity_ * elapsed); }
    double tremble() const { return tremble_; }
    /// `interval` is the time between the two detections before, or 0 if they say nothing of this one.
    void update(double position, double elapsed, double interval);

   private:
    double position_ = 0;
    double velocity_ = 0;
    double miss_ = 0;
    double tremble_ = 0;
    int samples_ = 0;
  };

  /// The box's width or height.
  class Extent {
   public:
    /// How far it is from its usual value, or 0 if it has become that.
    double sudden_change(double length, double clock);

   private:
    double usual_ = 0;
    double last_ = 0;
    double last_step_ = 0;
    std::optional<double> unusual_since_;
  };

  Motion x_;
  Motion y_;
  Extent width_;
  Extent height_;
  std::optional<double> detected_at_;
  double interval_ = 0;
};

}
