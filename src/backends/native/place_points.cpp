// The kernel of `to_points`: maps keypoints from a model's input to the frame.
#include <cmath>

#include "backends/native/boxes.hpp"
#include "backends/native/floats.hpp"
#include "core/kernel_table.hpp"
#include "core/pixel_aspect.hpp"
#include "ops/model_view.hpp"
#include "ops/readouts.hpp"

namespace skerry {
namespace {

void place_points(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const Tensor tensor = as_floats(call.inputs[0].tensor());
  const Region& place = call.inputs[2].region();
  const int values = params.integer("values");
  check_point_count(tensor.shape(), values);

  const Size unit = params.text("units") == "pixels" ? view_size(operation, call.inputs) : Size{1, 1};
  const Transform to_frame = place.map * Transform{{1.0 / unit.width, 0, 0, 0, 1.0 / unit.height, 0, 0, 0, 1}};
  Region region = operation.find("region") ? call.inputs[3].region() : Region::of(box_of(call.inputs[1].image()));
  region.points.clear();
  region.point_depths.clear();
  region.point_scores.clear();

  const bool depths = params.text("third") == "depth";
  std::vector<float>& thirds = depths ? region.point_depths : region.point_scores;
  // A depth is in pixels' widths, however the region is turned.
  const auto width = static_cast<float>(sides_on_screen(place, place.pixel_aspect).first / place.pixel_aspect);
  const float third_scale = depths ? width / static_cast<float>(unit.width) : 1;
  const std::span<const float> numbers = tensor.values<float>();
  const std::size_t x = params["order"] == "yx" ? 1 : 0;
  region.points.reserve(numbers.size() / values);
  for (std::size_t i = 0; i < numbers.size(); i += values) {
    region.points.push_back(to_frame({numbers[i + x], numbers[i + 1 - x]}));
    if (values > 2) thirds.push_back(numbers[i + 2] * third_scale);
  }
  if (params["sigmoid"] == true)
    for (float& score : region.point_scores) score = 1 / (1 + std::exp(-score));
  call.outputs[0] = std::move(region);
}

const bool added = add_kernel("native", {"place_points", place_points});

}
}
