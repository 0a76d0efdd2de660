// A model's inputs that a plan hands over as NHWC although the model takes NCHW; see compiler/feed_channels_last.cpp.
#pragma once

#include <vector>

#include "skerry/op.hpp"

namespace skerry {

/// The indices of those inputs, for a use of `run_model`.
std::vector<std::size_t> channels_last_inputs(const Operation& run);

/// The types of that use's inputs, with their axes in the model's own order.
std::vector<Type> model_input_types(const Operation& run);

/// A packed NCHW copy of an NHWC tensor.
Tensor to_channels_first(const Tensor& tensor);

}
