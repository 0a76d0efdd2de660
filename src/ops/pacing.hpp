// What `every: auto` puts round a detector. It is a cycle, since each choice depends on the last boxes:
//
//   frame -> outlook -> pace -> when -> detector -> fill_gaps -> regions
//                        ^                 |
//                        +-- next frame ---+
//
// `pace` follows the boxes through the pixels, and opens the gate when it no longer trusts them. On a file, `fill_gaps`
// looks ahead to the next detection, and improves the boxes between.
#pragma once

#include <optional>
#include <span>

#include "skerry/graph.hpp"

namespace skerry {

/// The most frames, and the most seconds, from one detection to the next.
inline constexpr int longest_gap_frames = 32;
inline constexpr double longest_gap_seconds = 3;

/// What the op `outlook` knows of the next frame.
enum class Outlook : std::int8_t { unknown, goes_on, ends };

/// A condition that holds on the frames to detect on. It takes the detector's step.
Value detection_due(const Operation& operation, std::span<const Value> inputs);

/// The step `pace` that gates the model behind `candidates`, if there is one.
std::optional<Value> pace_behind(const Value& candidates);

/// Closes the cycle with the detector's regions, and gives boxes for every frame, by the `score` and `limit` of
/// `params`.
Value fill_gaps(const Value& pace, const Value& found, const Params& params);

}
