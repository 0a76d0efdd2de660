#pragma once

#include <optional>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// `value` on each Nth frame, from the first. On the frames between, it and the steps that read it are skipped.
Value every(Value value, int n);
/// `value`, or where it was skipped, what it last was.
Value hold(Value value);
/// `value` as it was on the frame before. The first frame, and the first of a new size, get their own.
Value previous(Value value);
/// The same, but those frames get `initial`. A number fills a tensor or a picture.
Value previous(Value value, Value initial);
/// Lets the steps that nothing but this reads run at their own pace, and gives their newest result without waiting.
Value latest(Value value);

namespace detail {
Value feedback(std::optional<Value> initial);
void close_cycle(const Value& previous, const Value& next);
}

// The functions from here to `TrackOptions` are templates only so that a program's own function of the same name wins.

/// `previous` of a value that is still to be built from this one. Give that to `close_cycle`. On each frame this is
/// exactly the last frame's value, skipped if that was. The first frame gets `initial`, or else is skipped.
template <class = void>
Value feedback(std::optional<Value> initial = {}) {
  return detail::feedback(std::move(initial));
}
template <class = void>
void close_cycle(const Value& previous, const Value& next) {
  detail::close_cycle(previous, next);
}

/// `value` on the frames where the condition holds, or for `unless` does not. On the others it is skipped. A number
/// other than 0 and a list with entries hold. 0, an empty list and a skipped value do not.
template <class = void>
Value when(Value value, Value condition) {
  return step("skerry:when", {value, {"if", condition}});
}
template <class = void>
Value unless(Value value, Value condition) {
  return step("skerry:when", {value, {"unless", condition}});
}

/// The first that is not skipped.
template <class = void>
Value coalesce(const std::vector<Value>& values) {
  return step("skerry:coalesce", {values.begin(), values.end()});
}

/// The length of a list, as an i32.
template <class = void>
Value count(Value list) {
  return step("skerry:count", {list});
}

/// The last `size` tensors or pictures that were not skipped, oldest first, along a new first axis. It is skipped until
/// there are that many. With `tracks`, `value` has an entry for each of them, and each id has a window of its own.
template <class = void>
Value window(Value value, int size, std::optional<Value> tracks = {}) {
  std::vector<Argument> arguments{value};
  if (tracks) arguments.emplace_back("tracks", *tracks);
  return step("skerry:window", std::move(arguments), {{"size", size}});
}

/// On a file, `value` as it will be that many frames later, or on the last frame. A live source gives the present one.
template <class = void>
Value upcoming(Value value, int frames = 1) {
  return step("skerry:upcoming", {value}, {{"frames", frames}});
}

struct MotionOptions {
  /// By how many levels of brightness a place must differ.
  double threshold = 20;
  /// Compares with a running average over this many seconds, in place of the frame before.
  double memory = 0;
  /// Where to look, and where not to: boxes, polygons, or 8-bit pictures that are not 0 there.
  std::vector<Value> mask;
  std::vector<Value> ignore;
};

/// The share of the picture that has changed since the frame before, as an f32.
template <class = void>
Value motion(Value frame, const MotionOptions& options = {}) {
  std::vector<Argument> arguments{frame};
  for (const Value& area : options.mask) arguments.emplace_back("mask", area);
  for (const Value& area : options.ignore) arguments.emplace_back("ignore", area);
  return step("skerry:motion", std::move(arguments), {{"threshold", options.threshold}, {"memory", options.memory}});
}

struct TrackOptions {
  /// For how many seconds a lost track keeps its id, and is still given.
  double lifetime = 1;
  double hold = 0;
  /// Gives only the tracks that it believes in, each with the class that it has had most. Count with this.
  bool confirm = false;
  /// Regions that score less keep tracks alive, and start none that is believed.
  double score = 0.5;
  /// On a file, also gives a track for this many seconds before it is seen, at first or again.
  double lead = 0;
  /// A vector for each region, as from a re-identification model, to match by.
  std::optional<Value> appearance;
  /// Vectors whose cosine similarity is above this are taken for one thing.
  double similarity = 0.65;
  /// The frame, in which the camera's own motion is then measured, or that motion as a matrix.
  std::optional<Value> camera;
};

/// The regions, each with an id that stays with the same thing from frame to frame.
Value track(Value regions, const TrackOptions& options = {});

}
