// Says where one segment ends and the next begins. The cuts lie on a grid from the first frame, so they do not drift,
// and a stretch without frames has no segment:
//
//   frames    0.0 0.8 1.6 | 2.4 3.2 |      (lost)      | 7.1 7.9 | 8.7
//   grid      0           2         4        6                   8
#pragma once

#include <mutex>

#include "io/sinks/frame_clock.hpp"

namespace skerry::io {

/// Any thread may use it.
class Segmenter {
 public:
  /// With a `length` of 0 there is one segment.
  explicit Segmenter(double length) : length_(length) {}

  /// Takes the next frame, and says whether it is the first of a segment.
  bool begins_segment(Moment moment);
  /// Whether a live segment's time is over and its source has fallen silent, so that no frame will come to end it.
  /// The next frame then begins a segment in any case.
  bool has_lapsed();

 private:
  const double length_;
  std::mutex mutex_;
  std::optional<Moment> origin_;
  /// Of the present segment, on the frames' clock.
  double end_ = 0;
  bool lapsed_ = false;
  /// When it was last given a frame, in steady seconds.
  double heard_at_ = 0;
};

}
