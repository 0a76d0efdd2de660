// What the compiler knows of a value: element types, shapes, pixel formats and kinds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "skerry/error.hpp"

namespace SKERRY_API skerry {

enum class DType : std::uint8_t { u8, i8, u16, i16, i32, i64, f16, f32, f64, boolean };

std::size_t size_of(DType dtype);
std::string_view to_string(DType dtype);
/// The inverse of `to_string`: "u8", "f32", "bool".
DType parse_dtype(std::string_view name);

/// A side or an axis whose length is known only at the call, or after the run.
inline constexpr int any_size = -1;

/// Up to eight lengths, or strides, held in place.
class Shape {
 public:
  static constexpr std::size_t max_rank = 8;

  Shape() = default;
  Shape(std::initializer_list<std::int64_t> axes) : Shape(std::span(axes.begin(), axes.size())) {}
  explicit Shape(std::span<const std::int64_t> axes);

  std::size_t size() const { return rank_; }
  bool empty() const { return rank_ == 0; }
  std::int64_t& operator[](std::size_t axis) { return axes_[axis]; }
  std::int64_t operator[](std::size_t axis) const { return axes_[axis]; }
  const std::int64_t* begin() const { return axes_.data(); }
  const std::int64_t* end() const { return axes_.data() + rank_; }
  void push_back(std::int64_t length);

  /// Whether no axis is `any_size`.
  bool known() const;
  /// The product of the lengths, or `any_size`.
  std::int64_t elements() const;

  bool operator==(const Shape&) const = default;

 private:
  std::array<std::int64_t, max_rank> axes_{};
  std::uint8_t rank_ = 0;
};

/// As in "1x3x?x?".
std::string to_string(const Shape& shape);

struct Size {
  int width = any_size;
  int height = any_size;

  bool known() const { return width >= 0 && height >= 0; }
  bool operator==(const Size&) const = default;
};

/// What an image's channels mean. The last four are planar YUV, whose chroma planes round up in size, and whose `u16`
/// form holds 10 bits in the low end. The others are packed; `plain` is 2 to 4 channels that are not a colour.
enum class Color : std::uint8_t { gray, bgr, rgb, bgra, rgba, hsv, lab, yuv, plain, nv12, i420, i422, i444 };
enum class YuvMatrix : std::uint8_t { bt601, bt709, bt2020 };
enum class YuvRange : std::uint8_t { limited, full };

std::string_view to_string(Color color);
Color parse_color(std::string_view name);

/// All that a kernel may specialise on: everything about an image but its size and strides.
struct PixelFormat {
  Color color = Color::bgr;
  DType dtype = DType::u8;
  int channels = 3;
  /// The colour tags of planar YUV. Packed formats keep the defaults.
  YuvMatrix matrix = YuvMatrix::bt601;
  YuvRange range = YuvRange::limited;

  /// A colour with the channels that it implies.
  static PixelFormat of(Color color, DType dtype = DType::u8);
  /// Packed channels that are not a colour. One channel is `gray`.
  static PixelFormat plain(int channels, DType dtype);

  bool planar() const { return color >= Color::nv12; }
  int planes() const;
  /// The interleaved channels of one plane.
  int plane_channels(int plane) const;
  Size plane_size(int plane, Size image) const;

  bool operator==(const PixelFormat&) const = default;
};

std::string to_string(const PixelFormat& format);

enum class Kind : std::uint8_t { unknown, tensor, image, region, classes, record, object };

/// What a value holds. It is `unknown` downstream of an input whose type is left to the first call.
class Type {
 public:
  using Fields = std::vector<std::pair<std::string, Type>>;

  Type() = default;
  static Type tensor(DType dtype, const Shape& shape);
  static Type image(PixelFormat format, Size size = {});
  static Type region();
  static Type classes();
  /// Several results by name. A list of records is allowed, a record of lists is not.
  static Type record(Fields fields);
  /// A user's own type, which is known by its name alone.
  static Type object(std::string name);
  /// Lists are flat: a list of a list is the same list.
  static Type list(Type entry);

  /// Of a list, this and the accessors below describe its entries.
  Kind kind() const { return kind_; }
  bool known() const { return kind_ != Kind::unknown; }
  bool is_list() const { return list_; }
  /// This type without the list around it.
  Type entry() const;

  /// Of a tensor or an image.
  DType dtype() const { return format_.dtype; }
  /// Of a tensor.
  const Shape& shape() const { return shape_; }
  /// Of an image.
  const PixelFormat& format() const { return format_; }
  Size size() const { return size_; }
  /// Of an image, in `Call::types` and in the type rules at run time: its `Image::pixel_aspect`. Elsewhere it is 1, and
  /// comparisons ignore it.
  double pixel_aspect() const { return pixel_aspect_; }
  Type with_pixel_aspect(double aspect) const;
  /// Of a record.
  const Fields& fields() const;
  /// Of an object.
  const std::string& name() const;

  /// The memory of one tensor or image of this type, or `any_size` for other kinds and sizes that are not known.
  std::int64_t bytes() const;
  /// Whether data of type `other` can stand here: the same type, but that `any_size` and `unknown` match anything.
  bool admits(const Type& other) const;

  bool operator==(const Type& other) const;

 private:
  struct Details;

  Kind kind_ = Kind::unknown;
  bool list_ = false;
  PixelFormat format_;
  Size size_;
  Shape shape_;
  std::shared_ptr<const Details> details_;
  double pixel_aspect_ = 1;
};

/// As in "image 1920x1080 i420 u8 bt709 limited", "tensor f32 1x3x?x?" or "list of region".
std::string to_string(const Type& type);

}  // namespace skerry
