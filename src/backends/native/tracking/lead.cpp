// The `lead` of `track`, which adds boxes to a frame from the tracks of later ones. With a lead of three frames:
//
//   seen      . . . . . X X . . X . . . . . . X
//   added     . . e e e . . i i . . . . i i i .
//
// Between two sightings it interpolates (i), also in place of the boxes that the tracker predicted. Before the first it
// extrapolates (e). Nothing shows whether the thing already moved then, so that box also spans its first place.
#include <cmath>
#include <map>

#include "backends/native/boxes.hpp"
#include "backends/native/state.hpp"
#include "backends/native/tracking/track.hpp"
#include "core/kernel_table.hpp"
#include "core/limits.hpp"
#include "skerry/state.hpp"

namespace skerry::tracking {
namespace {

constexpr double instant = 1e-6;
/// A speed is taken from sightings that are up to this far apart, or from the first two.
constexpr double speed_seconds = 0.5;

struct Sighting {
  Box box;
  double clock = 0;
};

/// A track's next sighting, and a later one if there is any.
struct Future {
  const Region* region;
  Sighting next;
  std::optional<Sighting> later;

  /// A track that had to be confirmed was first seen before it is first given.
  double began_at() const { return next.clock - region->age.value_or(0); }
};

/// By id.
std::map<std::int64_t, Future> futures_of(std::span<const LaterFrame> ahead) {
  std::map<std::int64_t, Future> futures;
  for (const LaterFrame& frame : ahead) {
    if (frame.inputs[0].empty()) continue;
    for (const Data& entry : frame.inputs[0].list()) {
      const Region& region = entry.region();
      if (region.predicted) continue;
      const auto found = futures.find(region.id.value_or(0));
      if (found == futures.end()) {
        futures.emplace(region.id.value_or(0), Future{&region, {region.box(), frame.clock}});
      } else if (Future& future = found->second; !future.later || frame.clock - future.next.clock <= speed_seconds) {
        future.later = {region.box(), frame.clock};
      }
    }
  }
  return futures;
}

Box between(const Sighting& a, const Sighting& b, double clock) {
  const auto share = static_cast<float>((clock - a.clock) / (b.clock - a.clock));
  const Box& from = a.box;
  const Box& to = b.box;
  return {std::lerp(from.x1, to.x1, share), std::lerp(from.y1, to.y1, share), std::lerp(from.x2, to.x2, share),
          std::lerp(from.y2, to.y2, share)};
}

Box before_first(const Future& future, double clock) {
  const Box& first = future.next.box;
  if (!future.later) return first;
  const auto shifted_to = [&](double time) {
    const Box then = between(future.next, *future.later, time);
    const float dx = (then.x1 + then.x2 - first.x1 - first.x2) / 2;
    const float dy = (then.y1 + then.y2 - first.y1 - first.y2) / 2;
    return Box{first.x1 + dx, first.y1 + dy, first.x2 + dx, first.y2 + dy};
  };
  return bounds(shifted_to(clock), shifted_to(std::max(clock, future.began_at())));
}

Region led(const std::optional<Sighting>& last, const Future& future, double clock) {
  Region region = moved_to(*future.region, last ? between(*last, future.next, clock) : before_first(future, clock));
  region.age = clock - future.began_at();
  return region;
}

void lead_tracks(const Operation& operation, Call& call) {
  const double lead = operation.params.number("lead");
  auto& sightings = state_of<PerTrack<std::optional<Sighting>>>(call);
  std::map<std::int64_t, Future> futures = futures_of(call.ahead);
  List tracks = call.inputs[0].empty() ? List() : call.inputs[0].list();
  for (Data& entry : tracks) {
    std::optional<Sighting>& last = sightings.of(entry.region(), call);
    const auto future = futures.extract(entry.region().id.value_or(0));
    if (!entry.region().predicted) {
      last = {entry.region().box(), call.clock};
    } else if (future && last) {
      entry = led(last, future.mapped(), call.clock);
    }
  }
  for (const auto& [id, future] : futures) {
    const std::optional<Sighting>& last = sightings.of(*future.region, call);
    const double seen_at = last ? future.next.clock : future.began_at();
    if (seen_at - call.clock <= lead + instant) tracks.emplace_back(led(last, future, call.clock));
  }
  // Where nobody has looked yet, a track that is still to come says nothing of the rest of the frame.
  if (!call.inputs[0].empty()) call.outputs[0] = std::move(tracks);

  if (call.ahead.empty() && !call.last && call.tick == 0)
    call.note = "`lead` has no later frame to look at; it works on a file, and not on a live source";
  if (std::ssize(call.ahead) == max_lookahead && call.ahead.back().clock - call.clock < lead)
    call.note = fmt::format("`lead` is cut to {:.1f} s, since a step looks at most {} frames ahead",
                            call.ahead.back().clock - call.clock, max_lookahead);
}

[[maybe_unused]] const bool added = add_kernel("native", {"lead_tracks", lead_tracks});

}
}
