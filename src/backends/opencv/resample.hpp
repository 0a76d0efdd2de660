#pragma once

#include <opencv2/core.hpp>

#include "ops/sampling.hpp"

namespace skerry::opencv {

/// OpenCV's constant for a mode that it has.
int interpolation_flag(Interpolation mode);

/// The part `window` of a scaled picture, as floats, where `to_source` takes that picture's pixels to those of
/// `source`. OpenCV has no call for this: its warps round positions, and its resize takes neither fractions nor
/// Pillow's filters.
cv::Mat resample(const cv::Mat& source, const Transform& to_source, const cv::Rect& window, Interpolation mode);

}
