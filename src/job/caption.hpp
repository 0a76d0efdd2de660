#pragma once

#include <span>
#include <string>

#include "skerry/tensor.hpp"

namespace skerry::job {

/// A picture of bytes, height x width x channels, with these lines under it. It is widened to hold them.
Tensor with_caption(const Tensor& picture, std::span<const std::string> lines);

}
