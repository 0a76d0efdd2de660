// The three steps that `every: auto` lowers to; ops/pacing.hpp shows how they are joined.
#include <algorithm>
#include <map>
#include <utility>

#include "backends/native/pacing/gap.hpp"
#include "backends/native/pacing/pacer.hpp"
#include "backends/native/scalar.hpp"
#include "backends/native/state.hpp"
#include "core/kernel_table.hpp"
#include "ops/pacing.hpp"

namespace skerry::pacing {
namespace {

std::vector<Region> regions_of(const Data& list) {
  std::vector<Region> regions;
  for (const Data& entry : list.list()) regions.push_back(entry.region());
  return regions;
}

List list_of(std::vector<Region> regions) {
  return {std::make_move_iterator(regions.begin()), std::make_move_iterator(regions.end())};
}

void run_outlook(const Operation& /*operation*/, Call& call) {
  // A file's next frame may be missing too, if it failed or has another size.
  bool& is_file = state_of<bool>(call);
  is_file |= call.last || !call.ahead.empty();
  Outlook outlook = is_file ? Outlook::ends : Outlook::unknown;
  if (!call.ahead.empty() && !call.ahead[0].inputs[0].empty()) outlook = Outlook::goes_on;
  call.outputs[0].tensor().values<std::int32_t>()[0] = static_cast<std::int32_t>(outlook);
}

struct Pacing {
  /// There is none until a detection has come back.
  std::optional<Pacer> pacer;
  /// The frame that the detector was given last, until its answer has been taken.
  std::optional<TimedFrame> asked;
  std::int64_t detected_tick = 0;
  double detected_clock = 0;
  Size size;
  double time = 0;
};

void take_answer(Pacing& state, const Data& found) {
  const std::optional<TimedFrame> asked = std::exchange(state.asked, {});
  if (!asked) return;
  if (found.empty()) return state.pacer.reset();
  if (!state.pacer) state.pacer.emplace();
  state.pacer->detected(asked->picture, asked->clock, regions_of(found));
}

void run_pace(const Operation& /*operation*/, Call& call) {
  auto& state = state_of<Pacing>(call);
  const Image& frame = call.inputs[0].image();
  const auto outlook = static_cast<Outlook>(call.inputs[1].tensor().values<std::int32_t>()[0]);
  take_answer(state, call.inputs[2]);
  // Time stands still in a folder, whose pictures need have nothing to do with one another.
  if (state.size.known() && call.time == 0 && state.time == 0)
    call.note = "`every: auto` detects on every picture, since they have no times; make a video of a sequence";
  if (frame.size() != state.size || !(call.time > state.time) || outlook == Outlook::ends) state.pacer.reset();
  state.size = frame.size();
  state.time = call.time;

  const bool due = !state.pacer || state.pacer->follow(frame, call.clock, outlook == Outlook::goes_on) ||
                   call.tick - state.detected_tick >= longest_gap_frames ||
                   call.clock - state.detected_clock >= longest_gap_seconds - clock_tolerance;
  call.outputs[0] =
      Record{{"due", scalar(DType::i32, due)}, {"followed", due ? Data() : list_of(state.pacer->predicted())}};
  if (!due) return;
  state.detected_tick = call.tick;
  state.detected_clock = call.clock;
  if (outlook != Outlook::ends) state.asked = {frame, call.clock};
}

/// By the frames' numbers.
using FilledFrames = std::map<std::int64_t, std::vector<Region>>;

/// On a detection's frame: the regions for those up to the next, if that is in sight.
FilledFrames fill_ahead(const Call& call) {
  std::vector<TimedFrame> frames{{call.inputs[2].image(), call.clock}};
  for (const LaterFrame& later : call.ahead) {
    if (later.inputs[2].empty()) break;
    frames.push_back({later.inputs[2].image(), later.clock});
    if (later.inputs[0].empty()) continue;
    FilledFrames filled;
    for (std::vector<Region>& regions : fill_gap(frames, regions_of(call.inputs[0]), regions_of(later.inputs[0])))
      filled.emplace(call.ahead[filled.size()].frame, std::move(regions));
    return filled;
  }
  return {};
}

void run_fill_gaps(const Operation& operation, Call& call) {
  auto& filled = state_of<FilledFrames>(call);
  const Data& found = call.inputs[0];
  const Data& followed = call.inputs[1];
  if (found.empty() && followed.empty()) return;
  std::vector<Region> regions;
  if (!found.empty()) {
    filled = fill_ahead(call);
    regions = regions_of(found);
  } else if (auto between = filled.extract(call.frame)) {
    regions = std::move(between.mapped());
  } else {
    regions = regions_of(followed);
  }
  const auto lowest = static_cast<float>(operation.params.number("score"));
  std::erase_if(regions, [&](const Region& region) { return region.score < lowest; });
  for (Region& region : regions) region.followed = region.predicted;
  std::ranges::stable_sort(regions, std::greater(), &Region::score);
  call.outputs[0] = list_of(std::move(regions));
}

[[maybe_unused]] const bool added = add_kernel("native", {"outlook", run_outlook}) &&
                                    add_kernel("native", {"pace", run_pace}) &&
                                    add_kernel("native", {"fill_gaps", run_fill_gaps});

}
}
