// Kernels that turn a histogram or a norm into a lookup table, a threshold or a scale, for the op that applies it.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "core/kernel_table.hpp"

namespace skerry {
namespace {

void equalizing_table(const Operation& /*operation*/, Call& call) {
  const std::span<const std::int32_t> counts = call.inputs[0].tensor().values<const std::int32_t>();
  const std::span<std::uint8_t> table = call.outputs[0].tensor().values<std::uint8_t>();
  const auto darkest = std::ranges::find_if(counts, [](int count) { return count > 0; }) - counts.begin();
  const int brighter = std::accumulate(counts.begin() + darkest + 1, counts.end(), 0);
  std::ranges::fill(table, static_cast<std::uint8_t>(brighter == 0 ? darkest : 0));
  if (brighter == 0) return;
  const float scale = 255.F / static_cast<float>(brighter);
  int so_far = 0;
  for (auto level = darkest + 1; level < std::ssize(counts); ++level) {
    so_far += counts[level];
    table[level] = static_cast<std::uint8_t>(std::min(std::lrint(static_cast<float>(so_far) * scale), 255L));
  }
}

// Levels that tie are told apart by rounding alone, so the running means are kept in the way that OpenCV keeps them.
void otsu_level(const Operation& /*operation*/, Call& call) {
  const std::vector<double> counts = call.inputs[0].tensor().numbers();
  const double per_pixel = 1 / std::accumulate(counts.begin(), counts.end(), 0.0);
  double mean = 0;
  for (int level = 0; level < std::ssize(counts); ++level) mean += level * counts[level];
  mean *= per_pixel;

  double dark_share = 0;
  double dark_mean = 0;
  double best_variance = 0;
  int best = 0;
  for (int level = 0; level < std::ssize(counts); ++level) {
    const double share = counts[level] * per_pixel;
    dark_mean *= dark_share;
    dark_share += share;
    const double light_share = 1 - dark_share;
    if (std::min(dark_share, light_share) < FLT_EPSILON) continue;
    dark_mean = (dark_mean + (level * share)) / dark_share;
    const double gap = dark_mean - ((mean - (dark_share * dark_mean)) / light_share);
    if (const double variance = dark_share * light_share * gap * gap; variance > best_variance) {
      best_variance = variance;
      best = level;
    }
  }
  call.outputs[0].tensor().values<double>()[0] = best;
}

void normalizing_terms(const Operation& operation, Call& call) {
  const double alpha = operation.params.number("alpha");
  const double beta = operation.params.number("beta");
  const std::span<double> terms = call.outputs[0].tensor().values<double>();
  const double least = std::ranges::min(call.inputs[0].tensor().numbers());
  if (call.inputs.size() == 1) {
    terms[0] = least > DBL_EPSILON ? alpha / least : 0;
    terms[1] = 0;
    return;
  }
  const auto rounded = [&](double value) {
    return operation.params.flag("single") ? static_cast<float>(value) : value;
  };
  const double range = std::ranges::max(call.inputs[1].tensor().numbers()) - least;
  terms[0] = rounded(std::abs(alpha - beta) * (range > DBL_EPSILON ? 1 / range : 0));
  terms[1] = rounded(std::min(alpha, beta)) - rounded(least * terms[0]);
}

const bool added = add_kernel("native", {"equalizing_table", equalizing_table}) &&
                   add_kernel("native", {"otsu_level", otsu_level}) &&
                   add_kernel("native", {"normalizing_terms", normalizing_terms});

}  // namespace
}  // namespace skerry
