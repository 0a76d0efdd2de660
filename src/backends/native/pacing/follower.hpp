// Follows one detected box through other frames by template matching. The template is the middle of the box on the
// frame on which it was detected, at 16x16 whatever its size. It is never updated, so it does not drift, and how badly
// it matches says how far the box can still be trusted.
#pragma once

#include <array>
#include <cstdint>

#include "skerry/region.hpp"

namespace skerry::pacing {

/// As `moved`, but it keeps its `parent`.
Region carried(const Region& region, const Box& to);

class Follower {
 public:
  /// `velocity` is a first guess, in pixels a second.
  Follower(const Image& frame, const Box& seen, double clock, Point velocity = {});

  /// Moves on to a later or an earlier frame of the same size.
  void follow(const Image& frame, double clock);

  const Box& seen() const { return seen_; }
  /// A side that was on the frame's edge stays there, since more of the thing may lie beyond.
  const Box& box() const { return box_; }
  Point velocity() const { return velocity_; }
  /// From 0 where the template fits exactly, to 1 where nothing like it was found.
  float mismatch() const { return mismatch_; }

  static constexpr int side = 16;

 private:
  Point search(const Image& frame, Point guess);

  Box seen_;
  Box box_;
  /// What the template covers.
  Box patch_;
  std::array<std::int16_t, std::size_t{side} * side> template_{};
  float variance_ = 0;
  Point shift_;
  Point velocity_;
  double clock_;
  float mismatch_ = 0;
};

}
