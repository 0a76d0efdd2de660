// The custom ops of TFLite and MediaPipe. Each gives its outputs for `f32` inputs, and throws if it cannot.

#pragma once

#include "backends/openvino/custom_ops/terms.hpp"

namespace skerry::openvino {

ov::OutputVector detection_postprocess(const tflite::CustomOp& op, const ov::OutputVector& inputs);

ov::OutputVector transposed_convolution(const tflite::CustomOp& op, const ov::OutputVector& inputs);
ov::OutputVector max_pool_with_argmax(const tflite::CustomOp& op, const ov::OutputVector& inputs);
ov::OutputVector max_unpool(const tflite::CustomOp& op, const ov::OutputVector& inputs);

ov::OutputVector landmarks_to_matrix(const tflite::CustomOp& op, const ov::OutputVector& inputs);
ov::OutputVector transform_tensor(const tflite::CustomOp& op, const ov::OutputVector& inputs);
ov::OutputVector transform_landmarks(const tflite::CustomOp& op, const ov::OutputVector& inputs);

}  // namespace skerry::openvino
