#pragma once

#include <Halide.h>

namespace skerry::halide {

/// Has a device round floats where the processor does. Left to itself, Halide lets CUDA fuse strict operations, lets
/// each OpenCL driver choose what to fuse, and needs an optional extension for f16.
void round_as_on_the_processor(Halide::Pipeline& pipeline, const Halide::Target& target);

}  // namespace skerry::halide
