// The `lead` of `track`, which adds boxes to a frame from the tracks of later ones. With a lead of three frames:
//
//   seen      . . . . . X X . . X . . . . . . X
//   added     . . e e e . . i i . . . . i i i .
//
// Between two sightings it interpolates (i), also in place of the boxes that the tracker predicted. Before the first it
// extrapolates (e). Nothing shows whether the thing already moved then, so that box also spans its first place.
#include <cmath>
#include <map>
#include <utility>

#include "backends/native/boxes.hpp"
#include "backends/native/state.hpp"
#include "core/kernel_table.hpp"
#include "core/limits.hpp"
#include "skerry/state.hpp"

namespace skerry::tracking {
namespace {

/// A speed is taken from sightings that are up to this far apart, or from the first two.
constexpr double speed_seconds = 0.5;

struct Sighting {
  Box box;
  double clock = 0;
};

/// A track's next sighting, and a later one if there is any.
struct Upcoming {
  /// A track that had to be confirmed was first seen before it is first given.
  Upcoming(const Region& region, double clock) : region(&region), next{region.box(), clock} {
    began_at = clock - region.age.value_or(0);
    if (region.first_box && began_at < clock) later = std::exchange(next, {*region.first_box, began_at});
  }

  const Region* region;
  Sighting next;
  std::optional<Sighting> later;
  double began_at;
};

/// By id.
std::map<std::int64_t, Upcoming> upcoming_tracks(std::span<const LaterFrame> ahead) {
  std::map<std::int64_t, Upcoming> upcoming;
  for (const LaterFrame& frame : ahead) {
    if (frame.inputs[0].empty()) continue;
    for (const Data& entry : frame.inputs[0].list()) {
      const Region& region = entry.region();
      if (!region.seen()) continue;
      const auto found = upcoming.find(region.id.value_or(0));
      if (found == upcoming.end()) {
        upcoming.emplace(region.id.value_or(0), Upcoming(region, frame.clock));
      } else if (Upcoming& track = found->second; !track.later || frame.clock - track.next.clock <= speed_seconds) {
        track.later = {region.box(), frame.clock};
      }
    }
  }
  return upcoming;
}

Box between(const Sighting& a, const Sighting& b, double clock) {
  return lerp(a.box, b.box, static_cast<float>((clock - a.clock) / (b.clock - a.clock)));
}

Box before_first(const Upcoming& track, double clock) {
  const Box& first = track.next.box;
  if (!track.later) return first;
  const Box then = between(track.next, *track.later, clock);
  if (clock >= track.next.clock) return then;
  const float dx = (then.x1 + then.x2 - first.x1 - first.x2) / 2;
  const float dy = (then.y1 + then.y2 - first.y1 - first.y2) / 2;
  return bounds(first, {first.x1 + dx, first.y1 + dy, first.x2 + dx, first.y2 + dy});
}

Region led(const std::optional<Sighting>& last, const Upcoming& track, double clock) {
  Region region =
      moved(*track.region, track.region->box(), last ? between(*last, track.next, clock) : before_first(track, clock));
  region.age = clock - track.began_at;
  return region;
}

void lead_tracks(const Operation& operation, Call& call) {
  const double lead = operation.params.number("lead");
  auto& sightings = state_of<PerTrack<std::optional<Sighting>>>(call);
  std::map<std::int64_t, Upcoming> upcoming = upcoming_tracks(call.ahead);
  List tracks = call.inputs[0].empty() ? List() : call.inputs[0].list();
  for (Data& entry : tracks) {
    std::optional<Sighting>& last = sightings.of(entry.region(), call);
    const auto track = upcoming.extract(entry.region().id.value_or(0));
    if (entry.region().seen()) {
      last = {entry.region().box(), call.clock};
    } else if (track && last) {
      entry = led(last, track.mapped(), call.clock);
    }
  }
  for (const auto& [id, track] : upcoming) {
    const std::optional<Sighting>& last = sightings.of(*track.region, call);
    if (track.next.clock - call.clock <= lead + clock_tolerance) tracks.emplace_back(led(last, track, call.clock));
  }
  // Where nobody has looked yet, a track that is still to come says nothing of the rest of the frame.
  if (!call.inputs[0].empty()) call.outputs[0] = std::move(tracks);

  if (call.ahead.empty() && !call.last && call.tick == 0)
    call.note = "`lead` has no later frame to look at: the source is live, or its frames are further apart than that";
  if (std::ssize(call.ahead) == max_lookahead && call.ahead.back().clock - call.clock < lead)
    call.note = fmt::format("`lead` is cut to {:.1f} s, since a step looks at most {} frames ahead",
                            call.ahead.back().clock - call.clock, max_lookahead);
}

[[maybe_unused]] const bool added = add_kernel("native", {"lead_tracks", lead_tracks});

}
}
