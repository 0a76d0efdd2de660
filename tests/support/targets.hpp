#pragma once

#include <string>
#include <vector>

#include "skerry/pipeline.hpp"

namespace skerry::test {

/// Only this backend. For `halide`, the target is the one that SKERRY_TEST_TARGET names, or else the processor.
CompileOptions only_on(const std::string& backend);

/// The OpenCL C or PTX of each sweep that the pipeline has on its device. No device is needed.
std::vector<std::string> device_code(const Pipeline& pipeline, const std::vector<Type>& inputs);

/// False unless the pipeline's target is `cuda`. It then expects NVIDIA's assembler to accept the kernels, and tells
/// whether that is all that this machine can do with them.
bool only_assembles(const Pipeline& pipeline, const std::vector<Type>& inputs);

}  // namespace skerry::test
