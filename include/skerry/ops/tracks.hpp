// Ops that read tracks. See docs/counting.md. They are templates only so that a program's own function of the same name
// wins.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// A record of `region` and `seconds` for each track whose `anchor`, "bottom" or "center", is in the zone.
template <class = void>
Value dwell(Value tracks, Value zone, const std::string& anchor = "bottom") {
  return step("skerry:dwell", {tracks, {"zone", zone}}, {{"anchor", anchor}});
}

/// A record of `region` and `speed`, in ground units a second, for each track. `pixels` and `ground` are the same four
/// points, as rows of x, y. The options are `anchor` and `seconds`.
template <class = void>
Value speed(Value tracks, Value pixels, Value ground, const Params& options = {}) {
  return step("skerry:speed", {tracks, {"pixels", pixels}, {"ground", ground}}, options);
}

/// The tracks, each with its recent path as its points, for `draw_lines`. The options are `anchor` and `seconds`.
template <class = void>
Value trails(Value tracks, const Params& options = {}) {
  return step("skerry:trails", {tracks}, options);
}

/// A record when a track is "new", and one at its "end". That has the seconds that it spent in each of the named
/// `zones`, and its best crop of the frames at `picture`.
template <class = void>
Value events(Value tracks, const std::vector<std::pair<std::string, Value>>& zones = {},
             std::optional<Value> picture = {}, const std::string& anchor = "bottom") {
  std::vector<Argument> arguments{tracks};
  for (const auto& [name, zone] : zones) arguments.emplace_back("zones." + name, zone);
  if (picture) arguments.emplace_back("picture", *picture);
  return step("skerry:events", std::move(arguments), {{"anchor", anchor}});
}

/// A record of `start` and `end` for each stretch of frames on which the condition holds, as that of `when` does.
/// Stretches that are up to `gap` seconds apart are one.
template <class = void>
Value stretches(Value condition, double gap = 0) {
  return step("skerry:stretches", {condition}, {{"gap", gap}});
}

/// `first_seen` with `again`: each track when it is first detected, and then whenever that many seconds have passed.
template <class = void>
Value first_seen_again(Value tracks, double seconds) {
  return step("first_seen", {tracks}, {{"again", seconds}});
}

/// `hold` with `tracks`: each track's newest entry of `value`, which was computed on `regions`, or else on the tracks.
template <class = void>
Value hold_by_track(Value value, Value tracks, std::optional<Value> regions = {}) {
  std::vector<Argument> arguments{value, {"tracks", tracks}};
  if (regions) arguments.emplace_back("regions", *regions);
  return step("hold", std::move(arguments));
}

/// Draws "lines" with the totals of their "crossings", and a "zone" with how many are "inside", as in
/// `{{"lines", lines}, {"crossings", crossed}}`. The options are `color` and `thickness`.
template <class = void>
Value draw_counts(Value image, std::vector<Argument> parts, const Params& options = {}) {
  parts.emplace_back(image);
  return step("skerry:draw_counts", std::move(parts), options);
}

}
