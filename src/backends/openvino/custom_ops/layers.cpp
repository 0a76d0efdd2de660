// MediaPipe's layers for segmentation networks. They take NHWC, and their options are TFLite's C structs.

#include <array>
#include <cstring>
#include <limits>
#include <openvino/op/clamp.hpp>
#include <openvino/op/convolution.hpp>
#include <openvino/op/equal.hpp>
#include <openvino/op/floor.hpp>
#include <openvino/op/pad.hpp>
#include <openvino/op/relu.hpp>
#include <openvino/op/slice.hpp>

#include "backends/openvino/custom_ops/ops.hpp"
#include "core/fail.hpp"

namespace skerry::openvino {
namespace {

using namespace ov::op;

/// TfLitePoolParams. TfLiteTransposeConvParams begins with its first three fields.
struct Window {
  std::int32_t padding = 0;
  std::int32_t stride_x = 1;
  std::int32_t stride_y = 1;
  std::int32_t width = 1;
  std::int32_t height = 1;
  std::int32_t activation = 0;

  bool pads() const { return padding == 1; }
};

Window window_of(const tflite::CustomOp& op, std::size_t bytes) {
  constexpr int longest = 32;
  Window window;
  if (op.options.size() < bytes) fail("its options are cut short");
  std::memcpy(static_cast<void*>(&window), op.options.data(), bytes);
  for (const int length : {window.stride_x, window.stride_y, window.width, window.height})
    if (length < 1 || length > longest) fail("a stride or a side of its window is {}, not 1 to {}", length, longest);
  return window;
}

Term activated(const Term& x, int activation) {
  if (activation == 1) return make<v0::Relu>(x);
  if (activation == 2) return make<v0::Clamp>(x, -1, 1);
  if (activation == 3) return make<v0::Clamp>(x, 0, 6);
  return x;
}

}  // namespace

ov::OutputVector transposed_convolution(const tflite::CustomOp& op, const ov::OutputVector& inputs) {
  const Window window = window_of(op, offsetof(Window, width));
  const ov::Strides strides{static_cast<std::size_t>(window.stride_y), static_cast<std::size_t>(window.stride_x)};
  const ov::PartialShape& shape = inputs[0].get_partial_shape();
  ov::CoordinateDiff before(2), after(2), extra(2);
  for (int axis = 0; axis < 2 && window.pads(); ++axis) {
    const auto stride = static_cast<std::int64_t>(strides[axis]);
    const std::int64_t side = fixed_length(inputs[1], axis + 1, 4);
    // "Same" allows several sizes for the output, and the file says which it has.
    const bool stated = shape.is_static() && shape.size() == 4 && op.shape.size() == 4;
    const std::int64_t surplus =
        stated ? (stride * (shape[axis + 1].get_length() - 1)) + side - op.shape[axis + 1] : side - stride;
    before[axis] = std::max<std::int64_t>(surplus, 0) / 2;
    after[axis] = std::max<std::int64_t>(surplus, 0) - before[axis];
    extra[axis] = std::max<std::int64_t>(-surplus, 0);
  }
  const Term sums =
      make<v1::ConvolutionBackpropData>(transpose(inputs[0], {0, 3, 1, 2}), transpose(inputs[1], {3, 0, 1, 2}), strides,
                                        before, after, ov::Strides{1, 1}, PadType::EXPLICIT, extra);
  return {transpose(sums, {0, 2, 3, 1}) + inputs[2]};
}

/// The index is a place within the window, plus 0.1. The first of equal values wins.
ov::OutputVector max_pool_with_argmax(const tflite::CustomOp& op, const ov::OutputVector& inputs) {
  const Window window = window_of(op, sizeof(Window));
  const Integers strides{window.stride_y, window.stride_x};
  const Integers sides{window.height, window.width};
  Integers before(4), after(4), spans(2);
  for (int axis = 0; axis < 2; ++axis) {
    const std::int64_t length = fixed_length(inputs[0], axis + 1, 4);
    // From the first window's start to the last one's.
    spans[axis] = (length - (window.pads() ? 1 : sides[axis])) / strides[axis] * strides[axis];
    const std::int64_t missing = std::max<std::int64_t>(spans[axis] + sides[axis] - length, 0);
    before[axis + 1] = missing / 2;
    after[axis + 1] = missing - (missing / 2);
  }
  const Term lowest = real(std::numeric_limits<float>::lowest());
  const Term padded = make<v12::Pad>(inputs[0], integers(before), integers(after), lowest, PadMode::CONSTANT);

  Term best = lowest;
  Term index = real(0.1);
  for (int y = 0; y < window.height; ++y) {
    for (int x = 0; x < window.width; ++x) {
      const Term cell = make<v8::Slice>(padded, integers({y, x}), integers({y + spans[0] + 1, x + spans[1] + 1}),
                                        integers(strides), integers({1, 2}));
      const Term better = greater(cell, best);
      index = where(better, real((y * window.width) + x + 0.1), index);
      best = where(better, cell, best);
    }
  }
  return {activated(best, window.activation), index};
}

ov::OutputVector max_unpool(const tflite::CustomOp& op, const ov::OutputVector& inputs) {
  const Window window = window_of(op, sizeof(Window));
  if (window.stride_x != window.width || window.stride_y != window.height) fail("its strides differ from its window");
  const std::int64_t rows = fixed_length(inputs[0], 1, 4);
  const std::int64_t columns = fixed_length(inputs[0], 2, 4);
  const std::int64_t channels = fixed_length(inputs[0], 3, 4);
  // Each pixel gets two more axes, for the places in its window.
  const Integers pixels{-1, 1, columns, 1, channels};
  const Term places =
      reshape(to_f32(integers(counting(window.height * window.width))), {1, window.height, 1, window.width, 1});
  const Term chosen = make<v1::Equal>(reshape(make<v0::Floor>(inputs[1]), pixels), places);
  return {reshape(where(chosen, reshape(inputs[0], pixels), real(0)),
                  {-1, rows * window.height, columns * window.width, channels})};
}

}  // namespace skerry::openvino
