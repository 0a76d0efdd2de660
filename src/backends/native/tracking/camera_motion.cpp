// A camera's motion from optical flow: the similarity transform that most points agree on, by RANSAC. With points as
// complex numbers, such a transform is z -> scale * z + shift.
#include <algorithm>
#include <complex>

#include "core/kernel_table.hpp"

namespace skerry::tracking {
namespace {

using Complex = std::complex<double>;

constexpr std::size_t fewest_points = 8;
constexpr std::size_t trials = 64;
/// In pixels of the picture that the flow is from.
constexpr double tolerance = 1;

struct Flow {
  Complex from;
  Complex to;
};

struct Similarity {
  Complex scale;
  Complex shift;
};

/// By least squares. It is not finite if all points start at one place.
Similarity fit(std::span<const Flow> flows) {
  Flow mean;
  for (const auto& [from, to] : flows) {
    mean.from += from / static_cast<double>(flows.size());
    mean.to += to / static_cast<double>(flows.size());
  }
  Complex product;
  double spread = 0;
  for (const auto& [from, to] : flows) {
    product += (to - mean.to) * std::conj(from - mean.from);
    spread += std::norm(from - mean.from);
  }
  const Complex scale = product / spread;
  return {scale, mean.to - (scale * mean.from)};
}

std::vector<Flow> agreeing(std::span<const Flow> flows, const Similarity& motion, double distance) {
  std::vector<Flow> kept;
  std::ranges::copy_if(flows, std::back_inserter(kept), [&](const Flow& flow) {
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
  std::vector<Flow> flows;
  for (std::size_t k = 0; k + 3 < rows.size(); k += 4)
    flows.push_back({{rows[k] * x_scale, rows[k + 1] * y_scale}, {rows[k + 2] * x_scale, rows[k + 3] * y_scale}});

  // Corners come by strength and not by place, so pairs at a fixed distance in the list are as good as random ones.
  std::vector<Flow> most;
  for (std::size_t trial = 0; trial < std::min(trials, flows.size() / 2); ++trial) {
    const Similarity guess = fit(std::array{flows[trial], flows[trial + (flows.size() / 2)]});
    std::vector<Flow> kept = agreeing(flows, guess, tolerance * std::max(x_scale, y_scale));
    if (kept.size() > most.size()) most = std::move(kept);
  }
  // After a cut or a blur, no motion is better than a wrong one.
  call.outputs[0] = {};
  if (most.size() < std::max(fewest_points, flows.size() / 4)) return;
  const auto [scale, shift] = fit(most);
  call.outputs[0] = Tensor::of(DType::f64, {2, 3},
                               {scale.real(), -scale.imag(), shift.real(), scale.imag(), scale.real(), shift.imag()});
}

[[maybe_unused]] const bool added = add_kernel("native", {"camera_motion", camera_motion});

}
}
