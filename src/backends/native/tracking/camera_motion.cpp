// A camera's motion from optical flow: the similarity transform that most points agree on, by RANSAC.
#include <algorithm>
#include <complex>

#include "backends/native/similarity.hpp"
#include "core/kernel_table.hpp"

namespace skerry::tracking {
namespace {

constexpr std::size_t fewest_points = 8;
constexpr std::size_t trials = 64;
/// In pixels of the picture that the flow is from.
constexpr double tolerance = 1;

std::vector<PointPair> agreeing(std::span<const PointPair> flows, const Similarity& motion, double distance) {
  std::vector<PointPair> kept;
  std::ranges::copy_if(flows, std::back_inserter(kept), [&](const PointPair& flow) {
    return std::norm((motion.scale * flow.from) + motion.shift - flow.to) <= distance * distance;
  });
  return kept;
}

void camera_motion(const Operation& /*operation*/, Call& call) {
  const Size measured = call.inputs[1].image().size();
  const Size frame = call.inputs[2].image().size();
  const double x_scale = static_cast<double>(frame.width) / measured.width;
  const double y_scale = static_cast<double>(frame.height) / measured.height;
  const std::vector<double> rows = call.inputs[0].tensor().numbers();
  std::vector<PointPair> flows;
  for (std::size_t k = 0; k + 3 < rows.size(); k += 4)
    flows.push_back({{rows[k] * x_scale, rows[k + 1] * y_scale}, {rows[k + 2] * x_scale, rows[k + 3] * y_scale}});

  // Corners come by strength and not by place, so pairs at a fixed distance in the list are as good as random ones.
  std::vector<PointPair> most;
  for (std::size_t trial = 0; trial < std::min(trials, flows.size() / 2); ++trial) {
    const Similarity guess = Similarity::fit(std::array{flows[trial], flows[trial + (flows.size() / 2)]});
    std::vector<PointPair> kept = agreeing(flows, guess, tolerance * std::max(x_scale, y_scale));
    if (kept.size() > most.size()) most = std::move(kept);
  }
  // After a cut or a blur, no motion is better than a wrong one.
  call.outputs[0] = {};
  if (most.size() < std::max(fewest_points, flows.size() / 4)) return;
  const auto [scale, shift] = Similarity::fit(most);
  call.outputs[0] = Tensor::of(DType::f64, {2, 3},
                               {scale.real(), -scale.imag(), shift.real(), scale.imag(), scale.real(), shift.imag()});
}

[[maybe_unused]] const bool added = add_kernel("native", {"camera_motion", camera_motion});

}
}
