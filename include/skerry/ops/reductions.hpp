#pragma once

#include <optional>
#include <string>

#include "skerry/graph.hpp"

// Results are tensors, and stand wherever a number can: `frame - reduce_mean(frame)`.

namespace SKERRY_API skerry {

/// An f64 for each channel of an image, or one for a whole tensor.
Value reduce_sum(const Value& a);
Value reduce_mean(const Value& a);
Value reduce_min(const Value& a);
Value reduce_max(const Value& a);
/// One f64 over all channels. `norm` is "l1", "l2" or "inf".
Value reduce_norm(const Value& a, const std::string& norm = "l2");
/// One i32 over all channels.
Value count_non_zero(const Value& a);

struct HistogramOptions {
  int bins = 256;
  /// Values from `low` up to, but not including, `high` are counted.
  double low = 0;
  double high = 256;
};

/// Counts as i32, of shape bins for one channel, and else channels x bins.
Value histogram(const Value& image, const HistogramOptions& options = {});

struct NormalizeOptions {
  /// "l1", "l2" or "inf" scale to the norm `alpha`. "min_max" stretches to the range between `alpha` and `beta`.
  std::string norm = "l2";
  double alpha = 1;
  double beta = 0;
  std::optional<DType> dtype;
};

Value normalize(const Value& a, const NormalizeOptions& options = {});
Value equalize_hist(const Value& gray);
/// Otsu's threshold of a gray u8 image.
Value otsu(const Value& gray);

}  // namespace skerry
