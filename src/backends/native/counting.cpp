// The kernels of ops/counting.cpp, but for `crossings`.
#include <algorithm>

#include "backends/native/open_tracks.hpp"
#include "backends/native/scalar.hpp"
#include "backends/native/state.hpp"
#include "backends/native/zone_timer.hpp"
#include "core/entries.hpp"

namespace skerry {
namespace {

/// Skipped input stays skipped, so that a `track` downstream does not take it for an empty frame.
template <class Test>
void keep_those(Call& call, const Test& passes) {
  if (call.inputs[0].empty()) return;
  List kept;
  for (const Data& entry : entries_of(call.inputs[0]))
    if (!unusable(entry) && passes(entry.region())) kept.push_back(entry);
  call.outputs[0] = std::move(kept);
}

bool passes_filter(const Region& region, const Params& params) {
  if (params.has("classes")) {
    const auto names_it = [&](const std::string& name) {
      return name == region.label || (region.class_id && name == std::to_string(*region.class_id));
    };
    if (std::ranges::none_of(params.texts("classes"), names_it)) return false;
  }
  const auto reaches = [&](std::optional<float> value, const char* key) {
    return !params.has(key) || value >= static_cast<float>(params.number(key));
  };
  const auto fits = [](Point inner, Point outer) { return inner.x <= outer.x && inner.y <= outer.y; };
  const auto limit = [&](const char* key) {
    return Point{static_cast<float>(params.size(key).width), static_cast<float>(params.size(key).height)};
  };
  const Point size{region.width(), region.height()};
  return reaches(region.score, "score") && reaches(region.age, "min_age") &&
         (!params.has("min_size") || fits(limit("min_size"), size)) &&
         (!params.has("max_size") || fits(size, limit("max_size")));
}

void filter_regions(const Operation& operation, Call& call) {
  keep_those(call, [&](const Region& region) { return passes_filter(region, operation.params); });
}

void in_zone(const Operation& operation, Call& call) {
  const Zone zone(call.inputs[1].tensor());
  keep_those(call, [&](const Region& region) { return zone.contains(anchor_of(region, operation.params)); });
}

void first_seen(const Operation& operation, Call& call) {
  auto& passed_at = state_of<PerTrack<std::optional<double>>>(call);
  const bool repeats = operation.params.has("again");
  keep_those(call, [&](const Region& region) {
    std::optional<double>& last = passed_at.of(region, call);
    if (repeats && !region.seen()) return false;
    if (last && (!repeats || call.clock - *last < operation.params.number("again") - clock_tolerance)) return false;
    last = call.clock;
    return true;
  });
}

struct Visitor {
  AnchorFilter filter;
  ZoneTimer timer;
};

void dwell(const Operation& operation, Call& call) {
  if (call.inputs[0].empty()) return;
  auto& visitors = state_of<OpenTracks<Visitor>>(call);
  const Zone zone(call.inputs[1].tensor());
  List inside;
  for (const Data& entry : entries_of(call.inputs[0])) {
    if (!has_appeared(entry)) continue;
    auto& [filter, timer] = visitors.of(entry.region(), call);
    if (timer.see(filter.see(entry.region(), operation.params, call.clock), zone, call.clock))
      inside.emplace_back(Record{{"region", entry}, {"seconds", scalar(DType::f64, timer.visit())}});
  }
  visitors.end_absent(call);
  call.outputs[0] = std::move(inside);
}

const bool added = add_kernel("native", {"filter_regions", filter_regions}) &&
                   add_kernel("native", {"in_zone", in_zone}) && add_kernel("native", {"first_seen", first_seen}) &&
                   add_kernel("native", {"dwell", dwell});

}
}
