// Images and tensors with no gaps between their rows or planes.
#pragma once

#include "skerry/image.hpp"

namespace skerry {

/// Always in new memory, unlike `to` and `packed`.
Tensor packed_copy(const Tensor& tensor, MemorySpace space);
Image packed_copy(const Image& image, MemorySpace space);

/// An image of this type in the `type.bytes()` bytes at `memory`.
Image packed_image(const Type& type, std::byte* memory, Owner owner, MemorySpace space);

}  // namespace skerry
