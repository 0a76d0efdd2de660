// The kernel of `track`: it turns a call's data into what the tracker takes.
#include "backends/native/state.hpp"
#include "backends/native/tracking/tracker.hpp"
#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/input_at.hpp"
#include "core/kernel_table.hpp"
#include "skerry/ops/time.hpp"

namespace skerry::tracking {
namespace {

/// One vector for each of `count` regions. An entry is empty where there is none.
List vectors_of(const Data& appearance, const Data& regions) {
  const std::size_t count = entries_of(regions).size();
  if (appearance.empty() || count == 0) return List(count);
  List vectors;
  if (appearance.is_list()) {
    vectors = appearance.list();
  } else if (!regions.is_list()) {
    vectors = {appearance};
  } else {
    for (std::int64_t row = 0; row < appearance.tensor().shape()[0]; ++row)
      vectors.emplace_back(appearance.tensor().slice(row, 1));
  }
  if (vectors.size() != count)
    fail("'appearance' has {} vectors for {} regions; compute it on the regions at 'in'", vectors.size(), count);
  return vectors;
}

std::vector<Detection> detections_of(const Data& regions, const Data& appearance, double threshold) {
  const List vectors = vectors_of(appearance, regions);
  const std::span<const Data> entries = entries_of(regions);
  std::vector<Detection> detections;
  detections.reserve(entries.size());
  for (std::size_t index = 0; index < entries.size(); ++index)
    if (!entries[index].empty() && entries[index].region().valid())
      detections.emplace_back(entries[index].region(), threshold,
                              vectors[index].empty() ? std::vector<double>() : vectors[index].tensor().numbers());
  return detections;
}

Transform transform_of(const Tensor& matrix) {
  if (matrix.shape() != Shape{2, 3} && matrix.shape() != Shape{3, 3})
    fail("'camera' is {}; give a 2x3 or a 3x3 matrix", to_string(matrix.type()));
  Transform transform;
  std::ranges::copy(matrix.numbers(), transform.m.begin());
  return transform;
}

void run_track(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const Data& regions = call.inputs[0];
  // Before anything has looked, an empty list would say that nothing is there.
  if (regions.empty() && !call.state.has_value()) return;
  const TrackOptions defaults;
  const double threshold = params.has("score") ? params.number("score") : defaults.score;
  std::vector<Detection> detections;
  if (!regions.empty()) detections = detections_of(regions, input_at(operation, call, "appearance"), threshold);

  auto& tracker = state_of<Tracker>(call);
  tracker.configure({.lifetime = params.number("lifetime"),
                     .hold = params.number("hold"),
                     .confirm = params.has("confirm") && params.flag("confirm"),
                     .similarity = params.has("similarity") ? params.number("similarity") : defaults.similarity});
  tracker.advance_to(call.clock);
  if (const Data camera = input_at(operation, call, "camera"); !camera.empty())
    tracker.move_camera(transform_of(camera.tensor()));
  call.outputs[0] = regions.empty() ? tracker.coast() : tracker.observe(detections);
  if (tracker.believes_nothing())
    call.note = fmt::format(
        "something has been detected for seconds, but no track is confirmed, since too few boxes score {:g}; if it is "
        "real, lower `score`",
        threshold);
}

[[maybe_unused]] const bool added = add_kernel("native", {"track", run_track});

}
}
