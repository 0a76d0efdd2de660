// Decides when the detector must run again. On each frame it estimates how many boxes would be wrong without it:
//
//   - each followed box, by how badly its template matches, how much the frame's edge cuts it, and how near its score
//     is to where a thing counts;
//   - and a new thing, if the picture has changed where no box explains that.
//
// It sums those over the frames since the last detection, as a share of the things in view, and asks for the detector
// when the sum passes a budget. It learns in two ways. The budget shrinks while detections keep contradicting the
// followed boxes. And cells that change and never hold anything, as leaves and water do, come to count less.
#pragma once

#include <span>
#include <vector>

#include "backends/native/pacing/changes.hpp"
#include "backends/native/pacing/follower.hpp"

namespace skerry::pacing {

class Pacer {
 public:
  /// Starts again from what the detector found on this frame, which is the last that was followed, if any.
  void detected(const Image& frame, double clock, std::span<const Region> regions);
  /// Follows the boxes onto the next frame, and says whether that is to be detected on. With `hindsight` it allows more
  /// doubt, since the next detection will mend the boxes.
  bool follow(const Image& frame, double clock, bool hindsight);

  /// The last detection's regions, where they are now.
  std::vector<Region> predicted() const;

 private:
  struct Thing {
    Region region;
    Follower follower;
  };

  void learn_idle_cells(std::span<const Region> regions, Size frame);
  void learn_strictness(std::span<const Region> regions, std::span<const int> partners);
  float chance_of_a_new_thing(const Cells& unexplained) const;

  std::vector<Thing> things_;
  /// Of the last detection's frame, and of the latest.
  Thumbnail detected_{};
  Thumbnail latest_{};
  /// Since the last detection: what has changed on any frame apart from the things, and the sum of the errors.
  Cells restless_;
  int frames_ = 0;
  float errors_ = 0;
  bool hindsight_ = false;

  /// For each cell, from 0 to 1: how often change there has led to nothing.
  std::array<float, cell_count> idle_{};
  /// Divides the budget.
  float strictness_ = 1;
};

}
