// MediaPipe's ops for looking closer at a part of a feature map. One makes a 4x4 matrix from a crop's pixels to the
// map's, one samples the crop through it, and one takes the points that were found in the crop back. Only the affine
// part of the matrix's first two rows is used.

#include <cmath>
#include <openvino/op/grid_sample.hpp>
#include <openvino/op/logical_and.hpp>
#include <openvino/op/matmul.hpp>
#include <openvino/op/reduce_logical_and.hpp>
#include <openvino/op/reduce_max.hpp>
#include <openvino/op/reduce_min.hpp>
#include <openvino/op/reduce_sum.hpp>
#include <openvino/op/sqrt.hpp>

#include "backends/openvino/custom_ops/ops.hpp"

namespace skerry::openvino {
namespace {

using namespace ov::op;

constexpr std::int64_t max_crop_side = 2048;

Term product(const Term& a, const Term& b) { return make<v0::MatMul>(a, b); }

/// Rows of x, y, taken through a batch of 4x4 matrices.
Term transformed(const Term& points, const Term& matrices) {
  const Term columns = transpose(take(reshape(matrices, {-1, 4, 4}), {0, 1}, 1), {0, 2, 1});
  return product(points, take(columns, {0, 1}, 1)) + take(columns, {3}, 1);
}

}  // namespace

/// The crop is the bounding box of some of the landmarks, in axes that follow the line between two of them.
ov::OutputVector landmarks_to_matrix(const tflite::CustomOp& op, const ov::OutputVector& inputs) {
  const NamedOptions options(op);
  const std::int64_t count = fixed_length(inputs[0], 1, 3);
  const Term points = take(inputs[0], {0, 1}, 2);
  const auto chosen = [&](const Integers& indices) { return take(points, indices, 1); };

  const Term line = chosen({options.indices("right_rotation_idx", count)[0]}) -
                    chosen({options.indices("left_rotation_idx", count)[0]});
  const Term length = make<v0::Sqrt>(make<v1::ReduceSum>(line * line, integers({2}), true));
  const Term direction = where(greater(length, real(0)), line / length, reals({2}, {1, 0}));
  const double target = options.number("target_rotation_radians");
  const Term across =
      product(direction, reals({2, 2}, {std::cos(target), -std::sin(target), std::sin(target), std::cos(target)}));
  // Its rows are the crop's two axes.
  const Term axes = concat({across, product(across, reals({2, 2}, {0, 1, -1, 0}))}, 1);

  const Integers subset = options.indices("subset_idxs", count);
  const Term along = product(chosen(subset), transpose(axes, {0, 2, 1}));
  const Term low = make<v1::ReduceMin>(along, integers({1}), true);
  const Term high = make<v1::ReduceMax>(along, integers({1}), true);
  const Term sides = (high - low) * reals({2}, {options.number("scale_x"), options.number("scale_y")});
  const Term corner = product((low + high - sides) * real(0.5), axes);
  const Term pixels =
      to_f32(integers({options.count("output_width", max_crop_side), options.count("output_height", max_crop_side)}));

  const Term linear = transpose(axes, {0, 2, 1}) * (sides / pixels);
  const Term affine = reshape(concat({linear, transpose(corner, {0, 2, 1})}, 2), {-1, 6});
  // The six numbers go to their places in an identity matrix.
  const Term numbers = concat({affine, reshape(take(affine, {0, 0}, 1) * real(0), {-1, 2}) + reals({2}, {0, 1})}, 1);
  return {reshape(take(numbers, {0, 1, 6, 2, 3, 4, 6, 5, 6, 6, 7, 6, 6, 6, 6, 7}, 1), {-1, 4, 4})};
}

/// Bilinear, between the pixels' centres. Beyond the outermost centres it gives 0.
ov::OutputVector transform_tensor(const tflite::CustomOp& op, const ov::OutputVector& inputs) {
  const NamedOptions options(op);
  const std::int64_t width = options.count("output_width", max_crop_side);
  const std::int64_t height = options.count("output_height", max_crop_side);
  std::vector<double> centres;
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) centres.insert(centres.end(), {x + 0.5, y + 0.5});
  const Term places =
      reshape(transformed(reals({1, centres.size() / 2, 2}, centres), inputs[1]), {-1, height, width, 2});

  const Term size = to_f32(integers({fixed_length(inputs[0], 2, 4), fixed_length(inputs[0], 1, 4)}));
  const Term within = make<v1::LogicalAnd>(at_least(places, real(0.5)), at_least(size - real(0.5), places));
  const Term inside = make<v1::ReduceLogicalAnd>(within, integers({3}), true);
  const Term grid = where(inside, (places / size * real(2)) - real(1), real(0));
  const v9::GridSample::Attributes bilinear(false, v9::GridSample::InterpolationMode::BILINEAR,
                                            v9::GridSample::PaddingMode::BORDER);
  const Term samples = make<v9::GridSample>(transpose(inputs[0], {0, 3, 1, 2}), grid, bilinear);
  return {where(inside, transpose(samples, {0, 2, 3, 1}), real(0))};
}

/// A third number, the depth, stays as it is.
ov::OutputVector transform_landmarks(const tflite::CustomOp& /*op*/, const ov::OutputVector& inputs) {
  const Term moved = transformed(take(inputs[0], {0, 1}, 2), inputs[1]);
  return {fixed_length(inputs[0], 2, 3) == 2 ? moved : concat({moved, take(inputs[0], {2}, 2)}, 2)};
}

}  // namespace skerry::openvino
