#pragma once

#include <string>
#include <vector>

#include "skerry/pipeline.hpp"

namespace skerry::test {

/// Only this backend. For `halide`, the target is the one that SKERRY_TEST_TARGET names, or else the processor.
CompileOptions only_on(const std::string& backend);

/// The OpenCL C or PTX of each sweep that the pipeline has on its device. No device is needed.
std::vector<std::string> device_code(const Pipeline& pipeline, const std::vector<Type>& inputs);

/// Expects NVIDIA's assembler to accept the kernels, as they are and as batches.
void expect_assembles(const std::string& ptx);

}  // namespace skerry::test
