#include "skerry/image.hpp"

#include <cmath>

#include "core/device_memory.hpp"
#include "core/fail.hpp"
#include "core/packed.hpp"

namespace skerry {
namespace {

std::ptrdiff_t row_bytes(const PixelFormat& format, Size size, int plane) {
  return static_cast<std::ptrdiff_t>(size_of(format.dtype)) * format.plane_channels(plane) *
         format.plane_size(plane, size).width;
}

std::array<Plane, 3> packed_planes(const PixelFormat& format, Size size, std::byte* memory) {
  std::array<Plane, 3> planes;
  for (int index = 0; index < format.planes(); ++index) {
    planes[index] = {memory, row_bytes(format, size, index)};
    memory += planes[index].stride * format.plane_size(index, size).height;
  }
  return planes;
}

/// The format as its type has it, if the two make an image.
PixelFormat checked(const PixelFormat& format, Size size) {
  if (size.width < 1 || size.height < 1)
    refuse("an image needs at least one pixel, and this one is {}x{}", size.width, size.height);
  const PixelFormat usual = format.color == Color::plain ? PixelFormat::plain(format.channels, format.dtype)
                                                         : PixelFormat::of(format.color, format.dtype);
  if (usual.channels != format.channels)
    refuse("{} has {} channels, not {}; use PixelFormat::of", to_string(format.color), usual.channels, format.channels);
  if (format.planar() && format.dtype != DType::u8 && format.dtype != DType::u16)
    refuse("{} holds u8, or 10 bits in u16, not {}", to_string(format.color), to_string(format.dtype));
  return format.planar() ? format : usual;
}

}

Image::Image(PixelFormat format, Size size, MemorySpace space)
    : format_(checked(format, size)), size_(size), space_(space) {
  std::shared_ptr<std::byte> memory = allocate_in(space, static_cast<std::size_t>(type().bytes()));
  planes_ = packed_planes(format, size, memory.get());
  owner_ = std::move(memory);
}

Image Image::view(PixelFormat format, Size size, std::span<const Plane> planes, Owner owner, MemorySpace space) {
  Image image;
  image.space_ = space;
  image.format_ = checked(format, size);
  image.size_ = size;
  image.owner_ = std::move(owner);
  if (std::ssize(planes) != format.planes())
    refuse("{} has {} planes, and {} were given", to_string(format.color), format.planes(), planes.size());
  const auto element = static_cast<std::ptrdiff_t>(size_of(format.dtype));
  for (int index = 0; index < format.planes(); ++index) {
    const Plane& plane = planes[index];
    if (plane.data == nullptr) refuse("plane {} of an image needs memory, not null", index);
    if (plane.stride < row_bytes(format, size, index) || plane.stride % element != 0)
      refuse("plane {} of {} has a stride of {} bytes; it must be at least {}, in whole elements", index,
             to_string(image.type()), plane.stride, row_bytes(format, size, index));
    image.planes_[index] = plane;
  }
  return image;
}

Image Image::view(PixelFormat format, Size size, void* data, std::ptrdiff_t stride, Owner owner) {
  const Plane plane{static_cast<std::byte*>(data), stride == 0 ? row_bytes(format, size, 0) : stride};
  return view(format, size, std::span(&plane, 1), std::move(owner));
}

Image Image::with_pixel_aspect(double aspect) const {
  if (!(aspect > 0 && std::isfinite(aspect))) refuse("a pixel's aspect ratio must be more than 0, not {}", aspect);
  Image image = *this;
  image.pixel_aspect_ = aspect;
  return image;
}

Tensor Image::tensor(int plane_index) const {
  if (plane_index < 0 || plane_index >= format_.planes()) fail("{} has no plane {}", to_string(type()), plane_index);
  const Size size = format_.plane_size(plane_index, size_);
  const int channels = format_.plane_channels(plane_index);
  const auto element = static_cast<std::int64_t>(size_of(format_.dtype));
  Shape shape{size.height, size.width};
  Shape strides{planes_[plane_index].stride, element * channels};
  if (channels > 1) {
    shape.push_back(channels);
    strides.push_back(element);
  }
  return Tensor::view(format_.dtype, shape, planes_[plane_index].data, strides, owner_, space_);
}

void Image::fail_on_device() const { fail_unreadable(type(), space_); }

Image packed_image(const Type& type, std::byte* memory, Owner owner, MemorySpace space) {
  const std::array planes = packed_planes(type.format(), type.size(), memory);
  return Image::view(type.format(), type.size(), std::span(planes).first(type.format().planes()), std::move(owner),
                     space)
      .with_pixel_aspect(type.pixel_aspect());
}

Image packed_copy(const Image& image, MemorySpace space) {
  const Image copy(image.format(), image.size(), space);
  image.copy_to(copy);
  return copy.with_pixel_aspect(image.pixel_aspect());
}

Image Image::to(MemorySpace space) const { return space == space_ ? *this : packed_copy(*this, space); }

void Image::copy_to(const Image& target) const {
  if (type() != target.type())
    refuse("{} cannot be copied into {}; give memory of the same type", to_string(type()), to_string(target.type()));
  for (int index = 0; index < format_.planes(); ++index) tensor(index).copy_to(target.tensor(index));
}

bool Image::operator==(const Image& other) const {
  if (type() != other.type()) return false;
  for (int index = 0; index < format_.planes(); ++index)
    if (tensor(index) != other.tensor(index)) return false;
  return true;
}

}
