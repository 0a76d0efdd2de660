// The three steps that `every: auto` lowers to; ops/pacing.hpp shows how they are joined.
#include <algorithm>
#include <map>
#include <utility>

#include "backends/native/boxes.hpp"
#include "backends/native/pacing/gap.hpp"
#include "backends/native/pacing/pacer.hpp"
#include "backends/native/scalar.hpp"
#include "backends/native/state.hpp"
#include "core/entries.hpp"
#include "core/input_at.hpp"
#include "core/kernel_table.hpp"
#include "ops/pacing.hpp"

namespace skerry::pacing {
namespace {

/// Whether the step has `regions` to search, and they are skipped.
bool lacks_regions(const Operation& operation, const Call& call) {
  return operation.find("regions") && call.inputs.back().empty();
}

void run_outlook(const Operation& /*operation*/, Call& call) {
  // A file's next frame may be missing too, if it failed or has another size.
  bool& is_file = state_of<bool>(call);
  is_file |= call.last || !call.ahead.empty();
  Outlook outlook = is_file ? Outlook::ends : Outlook::unknown;
  if (!call.ahead.empty()) outlook = Outlook::goes_on;
  call.outputs[0].tensor().values<std::int32_t>()[0] = static_cast<std::int32_t>(outlook);
}

struct Pacing {
  /// There is none until a detection has come back.
  std::optional<Pacer> pacer;
  /// The frame that the detector was given last, until its answer has been taken.
  std::optional<TimedFrame> asked;
  /// Of that frame.
  std::int64_t asked_tick = 0;
  double asked_clock = 0;
  std::size_t asked_regions = 0;
  /// Of the latest frame.
  Size size;
  double time = 0;
};

void take_answer(Pacing& state, const Data& found) {
  const std::optional<TimedFrame> asked = std::exchange(state.asked, {});
  if (!asked) return;
  if (found.empty()) return state.pacer.reset();
  if (!state.pacer) state.pacer.emplace();
  state.pacer->detected(asked->picture, asked->clock, found.regions());
}

Record verdict(bool due, Data followed = {}) {
  return {{"due", scalar(DType::i32, due)}, {"followed", std::move(followed)}};
}

void run_pace(const Operation& operation, Call& call) {
  auto& state = state_of<Pacing>(call);
  take_answer(state, call.inputs[2]);
  call.outputs[0] = verdict(false);
  if (call.inputs[0].empty() || lacks_regions(operation, call)) return;

  const Image& frame = call.inputs[0].image();
  const auto outlook = static_cast<Outlook>(call.inputs[1].tensor().values<std::int32_t>()[0]);
  // Time stands still in a folder, whose pictures need have nothing to do with one another.
  if (state.size.known() && call.time == 0 && state.time == 0)
    call.note = "`every: auto` detects on every picture, since they have no times; make a video of a sequence";
  if (frame.size() != state.size || !(call.time > state.time) || outlook == Outlook::ends) state.pacer.reset();
  state.size = frame.size();
  state.time = call.time;

  const std::size_t regions = entries_of(input_at(operation, call, "regions")).size();
  if (state.pacer) {
    const bool doubtful = state.pacer->follow(frame, call.clock, outlook == Outlook::goes_on);
    const bool overdue = call.tick - state.asked_tick >= longest_gap_frames ||
                         call.clock - state.asked_clock >= longest_gap_seconds - clock_tolerance;
    if (!doubtful && !overdue && regions <= state.asked_regions) {
      call.outputs[0] = verdict(false, state.pacer->predicted());
      return;
    }
  }
  call.outputs[0] = verdict(true);
  state.asked_tick = call.tick;
  state.asked_clock = call.clock;
  state.asked_regions = regions;
  if (outlook != Outlook::ends) state.asked = {frame, call.clock};
}

struct Filling {
  /// By the frames' numbers.
  std::map<std::int64_t, std::vector<Region>> between;
  /// What the boxes' `parent` counts in: the regions that the last detection searched, and then those of the next.
  List searched;
};

/// On a detection's frame: the regions for those up to the next, if that is in sight.
Filling fill_ahead(const Call& call, bool has_regions) {
  Filling filling;
  const auto found_on = [&](std::span<const Data> inputs) {
    std::vector<Region> found = inputs[0].regions();
    if (!has_regions) return found;
    for (Region& region : found) region.parent = region.parent.value_or(0) + static_cast<int>(filling.searched.size());
    std::ranges::copy(entries_of(inputs.back()), std::back_inserter(filling.searched));
    return found;
  };
  const std::vector<Region> first = found_on(call.inputs);
  std::vector<TimedFrame> frames{{call.inputs[2].image(), call.clock}};
  std::vector<std::int64_t> numbers;
  for (const LaterFrame& later : call.ahead) {
    if (later.inputs[2].empty()) continue;
    frames.push_back({later.inputs[2].image(), later.clock});
    if (later.inputs[0].empty()) {
      numbers.push_back(later.frame);
      continue;
    }
    std::vector<std::vector<Region>> between = fill_gap(frames, first, found_on(later.inputs));
    for (std::size_t index = 0; index < numbers.size(); ++index)
      filling.between.emplace(numbers[index], std::move(between[index]));
    break;
  }
  return filling;
}

/// The place among `now` of a region that was searched on another frame: by its id, or else by overlap.
std::optional<int> place_among(std::span<const Data> now, const Region& searched) {
  std::optional<int> place;
  float best = 0;
  for (int index = 0; index < std::ssize(now); ++index) {
    if (now[index].empty()) continue;
    const Region& region = now[index].region();
    const float likeness =
        searched.id ? static_cast<float>(region.id == searched.id) : iou_of(region.box(), searched.box());
    if (likeness <= best) continue;
    best = likeness;
    place = index;
  }
  return place;
}

/// Boxes whose region has gone go with it.
void renumber_parents(std::vector<Region>& regions, const List& searched, std::span<const Data> now) {
  std::vector<std::optional<int>> places;
  for (const Data& entry : searched) places.push_back(entry.empty() ? std::nullopt : place_among(now, entry.region()));
  for (Region& region : regions) region.parent = places.at(region.parent.value_or(0));
  std::erase_if(regions, [](const Region& region) { return !region.parent; });
}

/// As `detect` would: from its `score`, best first, and at most its `limit` for each parent.
List selected(std::vector<Region> regions, const Params& params) {
  const auto lowest = static_cast<float>(params.number("score"));
  std::ranges::stable_sort(regions, std::greater(), &Region::score);
  std::map<std::optional<int>, int> counts;
  List kept;
  for (Region& region : regions) {
    region.followed = region.predicted;
    if (region.score >= lowest && ++counts[region.parent] <= params.integer("limit"))
      kept.emplace_back(std::move(region));
  }
  return kept;
}

void run_fill_gaps(const Operation& operation, Call& call) {
  auto& filling = state_of<Filling>(call);
  const Data& found = call.inputs[0];
  const Data& followed = call.inputs[1];
  const bool has_regions = operation.find("regions").has_value();
  if (!found.empty()) {
    filling = fill_ahead(call, has_regions);
    call.outputs[0] = selected(found.regions(), operation.params);
  } else if (!followed.empty()) {
    auto between = filling.between.extract(call.frame);
    std::vector<Region> regions = between ? std::move(between.mapped()) : followed.regions();
    if (has_regions) renumber_parents(regions, filling.searched, entries_of(call.inputs.back()));
    call.outputs[0] = selected(std::move(regions), operation.params);
  }
}

[[maybe_unused]] const bool added = add_kernel("native", {"outlook", run_outlook}) &&
                                    add_kernel("native", {"pace", run_pace}) &&
                                    add_kernel("native", {"fill_gaps", run_fill_gaps});

}
}
