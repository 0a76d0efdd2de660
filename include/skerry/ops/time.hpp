#pragma once

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// `value` on each Nth frame, from the first. On the frames between, it and the steps that read it are skipped.
Value every(Value value, int n);
/// `value`, or where it was skipped, what it last was.
Value hold(Value value);
/// `value` as it was on the frame before. The first frame, and the first of a new size, get their own.
Value previous(Value value);
/// Lets the steps that nothing but this reads run at their own pace, and gives their newest result without waiting.
Value latest(Value value);

struct TrackOptions {
  /// For how many seconds a lost track keeps its id, and is still given.
  double lifetime = 1;
  double hold = 0;
};

/// The regions, each with an id that stays with the same thing from frame to frame.
Value track(Value regions, const TrackOptions& options = {});

}
