#include <algorithm>

#include "backends/opencv/operands.hpp"
#include "backends/opencv/resample.hpp"
#include "ops/concat.hpp"
#include "ops/image_rules.hpp"
#include "ops/warp.hpp"

namespace skerry::opencv {
namespace {

using Inputs = std::span<const cv::Mat>;

/// Saturated already, since OpenCV would round through an int.
cv::Scalar border_value(const Params& params, const cv::Mat& image) {
  const cv::Mat numbers(per_channel(params.numbers("value"), image.channels(), "value"), true);
  const cv::Mat_<double> held = in_depth(numbers, image.depth());
  cv::Scalar pixel;
  std::copy(held.begin(), held.end(), pixel.val);
  return pixel;
}

int interpolation_of(const Params& params) {
  return interpolation_flag(parse_interpolation(params.text("interpolation")));
}

void crop(const Operation& operation, Inputs in, cv::Mat& out) {
  in[0]({operation.params.integer("x"), operation.params.integer("y"), out.cols, out.rows}).copyTo(out);
}

void flip(const Operation& operation, Inputs in, cv::Mat& out) {
  const std::string& direction = operation.params.text("direction");
  cv::flip(in[0], out, direction == "both" ? -1 : static_cast<int>(direction == "horizontal"));
}

void transpose(const Operation& /*operation*/, Inputs in, cv::Mat& out) { cv::transpose(in[0], out); }

void pad(const Operation& operation, Inputs in, cv::Mat& out) {
  const Params& params = operation.params;
  cv::copyMakeBorder(in[0], out, params.integer("top"), params.integer("bottom"), params.integer("left"),
                     params.integer("right"), border_of(params), border_value(params, out));
}

void concat(const Operation& operation, Inputs in, cv::Mat& out) {
  const std::size_t axis = concat_axis(operation);
  if (axis == 0) return cv::vconcat(in.data(), in.size(), out);
  if (axis == 1) return cv::hconcat(in.data(), in.size(), out);
  cv::merge(in.data(), in.size(), out);
}

Verdict takes_images(const Operation& operation) {
  return operation.output.kind() == Kind::image ? Verdict::yes() : Verdict::no("it joins only images");
}

void warp(const Operation& operation, Inputs in, cv::Mat& out) {
  const Params& params = operation.params;
  Transform source = warp_source(params, as_tensor(in[1]));
  const cv::Mat matrix(in[1].rows, 3, CV_64F, source.m.data());
  const int flags = interpolation_of(params) | cv::WARP_INVERSE_MAP;
  if (matrix.rows == 2)
    cv::warpAffine(in[0], out, matrix, out.size(), flags, border_of(params), border_value(params, out));
  else
    cv::warpPerspective(in[0], out, matrix, out.size(), flags, border_of(params), border_value(params, out));
}

void remap(const Operation& operation, Inputs in, cv::Mat& out) {
  const Params& params = operation.params;
  cv::remap(in[0], out, in[1], in[2], interpolation_of(params), border_of(params), border_value(params, out));
}

const bool added = add_mat_kernel("crop", crop) && add_mat_kernel("crop_with_margin", crop) &&
                   add_mat_kernel("flip", flip) && add_mat_kernel("transpose", transpose) &&
                   add_mat_kernel("pad", pad) && add_mat_kernel("concat", concat, takes_images) &&
                   add_mat_kernel("warp_affine", warp) && add_mat_kernel("warp_perspective", warp) &&
                   add_mat_kernel("remap", remap);

}
}
