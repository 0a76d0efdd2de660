// How alike two single values are, from 0 to 1.
#pragma once

#include <optional>

#include "skerry/data.hpp"

namespace skerry::comparing {

/// The intersection over the union.
double overlap(const Box& a, const Box& b);

struct PointLikeness {
  /// COCO's object keypoint similarity (OKS).
  double likeness = 0;
  /// The mean distance, as a share of the region's size.
  double error = 1;
};
PointLikeness point_likeness(const Region& a, const Region& b);

/// The Dice coefficient of two regions' masks, where they lie in the frame.
double mask_likeness(const Region& a, const Region& b);

/// Whether it holds no number but 0, as an empty mask and a count of nothing do.
bool is_zero(const Data& data);
/// Of tensors, images, objects and records of them. Values of different types have 0.
double value_likeness(const Data& a, const Data& b);
/// Nothing unless both are tensors of several floats, and equally many.
std::optional<double> cosine(const Data& a, const Data& b);

}
