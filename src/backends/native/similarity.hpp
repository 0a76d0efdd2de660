// Similarity transforms, which shift, turn and scale. With points as complex numbers, one is a product and a sum.
#pragma once

#include <complex>
#include <span>

namespace skerry {

struct PointPair {
  std::complex<double> from;
  std::complex<double> to;
};

/// z -> scale * z + shift.
struct Similarity {
  /// By least squares. It is not finite if all points start at one place.
  static Similarity fit(std::span<const PointPair> pairs) {
    PointPair mean;
    for (const auto& [from, to] : pairs) {
      mean.from += from / static_cast<double>(pairs.size());
      mean.to += to / static_cast<double>(pairs.size());
    }
    std::complex<double> covariance;
    double variance = 0;
    for (const auto& [from, to] : pairs) {
      covariance += (to - mean.to) * std::conj(from - mean.from);
      variance += std::norm(from - mean.from);
    }
    const std::complex<double> scale = covariance / variance;
    return {scale, mean.to - (scale * mean.from)};
  }

  std::complex<double> scale;
  std::complex<double> shift;
};

}
