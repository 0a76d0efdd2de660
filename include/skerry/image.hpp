#pragma once

#include <array>
#include <span>

#include "skerry/tensor.hpp"

namespace SKERRY_API skerry {

struct Plane {
  std::byte* data = nullptr;
  /// Bytes from one row to the next: a multiple of the element's size, and no less than a row.
  std::ptrdiff_t stride = 0;
};

/// A handle on a picture of at least one pixel. Copies share the memory.
class Image {
 public:
  /// Uninitialised memory from the buffer pool, with no padding between rows.
  Image(PixelFormat format, Size size, MemorySpace space = {});
  /// The caller's memory, without a copy: one entry for each plane of the format.
  static Image view(PixelFormat format, Size size, std::span<const Plane> planes, Owner owner = {},
                    MemorySpace space = {});
  /// The same for a packed format. A stride of 0 means no padding.
  static Image view(PixelFormat format, Size size, void* data, std::ptrdiff_t stride = 0, Owner owner = {});

  const PixelFormat& format() const { return format_; }
  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  Type type() const { return Type::image(format_, size_); }
  /// Throws an `Error` for an image on a device, as does `row`. `tensor` gives a plane's address and pitch anywhere.
  const Plane& plane(int index = 0) const {
    if (space_.is_device()) fail_on_device();
    return planes_[static_cast<std::size_t>(index)];
  }
  MemorySpace space() const { return space_; }
  const Owner& owner() const { return owner_; }
  /// A pixel's width over its height on a screen. Ops that keep an aspect ratio allow for it.
  double pixel_aspect() const { return pixel_aspect_; }
  /// The same memory, with pixels of that shape.
  Image with_pixel_aspect(double aspect) const;

  template <class T = std::uint8_t>
  T* row(int y, int plane_index = 0) const {
    return reinterpret_cast<T*>(plane(plane_index).data + (y * plane(plane_index).stride));
  }
  /// A view of one plane, of shape HxW or HxWxC.
  Tensor tensor(int plane_index = 0) const;

  /// This image if it lies there, or else a copy. `to({})` is for the processor.
  Image to(MemorySpace space) const;
  /// Copies the pixels into an image of the same type, in any memory space.
  void copy_to(const Image& target) const;

  /// Compares type and pixels, bit for bit.
  bool operator==(const Image& other) const;

 private:
  Image() = default;
  [[noreturn]] void fail_on_device() const;

  PixelFormat format_;
  Size size_;
  std::array<Plane, 3> planes_;
  Owner owner_;
  double pixel_aspect_ = 1;
  MemorySpace space_;
};

}  // namespace skerry
