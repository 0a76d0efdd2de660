// Inputs in the order that the CPU's convolutions compute in.
#pragma once

#include <openvino/core/model.hpp>

namespace skerry::openvino {

/// Whether an input goes into convolutions alone, perhaps after some arithmetic on each element.
bool feeds_only_convolutions(const ov::Model& model, std::size_t input);

/// Makes an NCHW input take NHWC. The transpose that this adds cancels the one that OpenVINO puts before a convolution.
void take_channels_last(ov::Model& model, std::size_t input);

}  // namespace skerry::openvino
