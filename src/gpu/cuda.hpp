// What a library that brings its own CUDA memory, as FFmpeg does, needs beyond the `Driver`.
#pragma once

#include "skerry/image.hpp"

namespace skerry::gpu {

/// The `CUcontext` in which Skerry works on this card: its primary one.
void* cuda_context(MemorySpace card);
void finish_default_stream(MemorySpace card);

/// A copy on the card of an NV12 image of u16, with its 10 bits moved from the high end, where P010 has them.
Image from_p010(const Image& surface);

}  // namespace skerry::gpu
