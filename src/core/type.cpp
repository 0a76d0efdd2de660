#include "skerry/type.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace skerry {
namespace {

constexpr std::array<std::string_view, 10> dtype_names{"u8",  "i8",  "u16", "i16", "i32",
                                                       "i64", "f16", "f32", "f64", "bool"};
constexpr std::array<std::size_t, 10> dtype_sizes{1, 1, 2, 2, 4, 8, 2, 4, 8, 1};
constexpr std::array<std::string_view, 13> color_names{"gray", "bgr",   "rgb",  "bgra", "rgba", "hsv", "lab",
                                                       "yuv",  "plain", "nv12", "i420", "i422", "i444"};
constexpr std::array<std::string_view, 3> matrix_names{"bt601", "bt709", "bt2020"};

template <class Enum>
Enum parse(std::span<const std::string_view> names, std::string_view name, std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    refuse("'{}' is no {}; {}", name, what, suggestion(name, std::vector<std::string>(names.begin(), names.end())));
  return static_cast<Enum>(found - names.begin());
}

std::string length_text(std::int64_t length) { return length < 0 ? "?" : std::to_string(length); }
bool fits(std::int64_t wanted, std::int64_t given) { return wanted < 0 || given < 0 || wanted == given; }

}

std::size_t size_of(DType dtype) { return dtype_sizes[static_cast<std::size_t>(dtype)]; }
std::string_view to_string(DType dtype) { return dtype_names[static_cast<std::size_t>(dtype)]; }
DType parse_dtype(std::string_view name) { return parse<DType>(dtype_names, name, "element type"); }
std::string_view to_string(Color color) { return color_names[static_cast<std::size_t>(color)]; }
Color parse_color(std::string_view name) { return parse<Color>(color_names, name, "colour"); }

Shape::Shape(std::span<const std::int64_t> axes) {
  for (const std::int64_t length : axes) push_back(length);
}

void Shape::push_back(std::int64_t length) {
  if (rank_ == max_rank) refuse("a tensor may have {} axes at most; join some of them", max_rank);
  axes_[rank_++] = length;
}

bool Shape::known() const {
  return std::all_of(begin(), end(), [](std::int64_t length) { return length >= 0; });
}

std::int64_t Shape::elements() const {
  // Leaves room to multiply by an element's size.
  constexpr std::int64_t most = std::int64_t{1} << 56;
  if (!known()) return any_size;
  std::int64_t product = 1;
  for (const std::int64_t length : *this)
    if (__builtin_mul_overflow(product, length, &product) || product > most)
      refuse("a tensor of shape {} would not fit in memory", to_string(*this));
  return product;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += (text.empty() ? "" : "x") + length_text(length);
  return shape.empty() ? "scalar" : text;
}

PixelFormat PixelFormat::of(Color color, DType dtype) {
  if (color == Color::plain) refuse("'plain' says nothing of the channels; use PixelFormat::plain");
  const bool alpha = color == Color::bgra || color == Color::rgba;
  return {.color = color, .dtype = dtype, .channels = color == Color::gray ? 1 : 3 + static_cast<int>(alpha)};
}

PixelFormat PixelFormat::plain(int channels, DType dtype) {
  if (channels < 1 || channels > 4) refuse("an image has 1 to 4 channels, not {}; use a tensor", channels);
  return {.color = channels == 1 ? Color::gray : Color::plain, .dtype = dtype, .channels = channels};
}

int PixelFormat::planes() const {
  if (!planar()) return 1;
  return color == Color::nv12 ? 2 : 3;
}

int PixelFormat::plane_channels(int plane) const {
  if (!planar()) return channels;
  return color == Color::nv12 && plane == 1 ? 2 : 1;
}

Size PixelFormat::plane_size(int plane, Size image) const {
  if (plane == 0 || color == Color::i444) return image;
  const auto half = [](int side) { return side < 0 ? any_size : side - (side / 2); };
  return {half(image.width), color == Color::i422 ? image.height : half(image.height)};
}

std::string to_string(const PixelFormat& format) {
  const std::string_view dtype = to_string(format.dtype);
  if (format.color == Color::plain) return fmt::format("{}-channel {}", format.channels, dtype);
  if (!format.planar()) return fmt::format("{} {}", to_string(format.color), dtype);
  return fmt::format("{} {} {} {}", to_string(format.color), dtype,
                     matrix_names[static_cast<std::size_t>(format.matrix)],
                     format.range == YuvRange::full ? "full" : "limited");
}

struct Type::Details {
  Fields fields;
  std::string name;
};

Type Type::tensor(DType dtype, const Shape& shape) {
  Type type;
  type.kind_ = Kind::tensor;
  type.format_.dtype = dtype;
  type.shape_ = shape;
  return type;
}

Type Type::image(PixelFormat format, Size size) {
  Type type;
  type.kind_ = Kind::image;
  type.format_ = format;
  type.size_ = size;
  if (!format.planar()) {
    type.format_.matrix = PixelFormat{}.matrix;
    type.format_.range = PixelFormat{}.range;
  }
  return type;
}

Type Type::region() {
  Type type;
  type.kind_ = Kind::region;
  return type;
}

Type Type::classes() {
  Type type;
  type.kind_ = Kind::classes;
  return type;
}

Type Type::record(Fields fields) {
  Type type;
  type.kind_ = Kind::record;
  type.details_ = std::make_shared<Details>(Details{.fields = std::move(fields)});
  return type;
}

Type Type::object(std::string name) {
  Type type;
  type.kind_ = Kind::object;
  type.details_ = std::make_shared<Details>(Details{.name = std::move(name)});
  return type;
}

Type Type::list(Type entry) {
  entry.list_ = true;
  return entry;
}

Type Type::entry() const {
  Type type = *this;
  type.list_ = false;
  return type;
}

const Type::Fields& Type::fields() const {
  if (kind_ != Kind::record) refuse("{} has no fields", to_string(*this));
  return details_->fields;
}

const std::string& Type::name() const {
  if (kind_ != Kind::object) refuse("{} is not a user's own type", to_string(*this));
  return details_->name;
}

std::int64_t Type::bytes() const {
  const auto element = static_cast<std::int64_t>(size_of(dtype()));
  if (kind_ == Kind::tensor && shape_.known()) return shape_.elements() * element;
  if (kind_ != Kind::image || !size_.known()) return any_size;
  std::int64_t elements = 0;
  for (int plane = 0; plane < format_.planes(); ++plane) {
    const Size size = format_.plane_size(plane, size_);
    elements += Shape{size.height, size.width, format_.plane_channels(plane)}.elements();
  }
  return elements * element;
}

bool Type::admits(const Type& other) const {
  if (!known() || !other.known()) return true;
  if (kind_ != other.kind_ || list_ != other.list_ || format_ != other.format_) return false;
  if (kind_ == Kind::object) return name() == other.name();
  if (kind_ == Kind::record)
    return std::ranges::equal(fields(), other.fields(), [](const auto& wanted, const auto& given) {
      return wanted.first == given.first && wanted.second.admits(given.second);
    });
  return fits(size_.width, other.size_.width) && fits(size_.height, other.size_.height) &&
         std::ranges::equal(shape_, other.shape_, fits);
}

Type Type::with_pixel_aspect(double aspect) const {
  Type type = *this;
  type.pixel_aspect_ = aspect;
  return type;
}

bool Type::operator==(const Type& other) const {
  if (kind_ != other.kind_ || list_ != other.list_ || format_ != other.format_ || size_ != other.size_) return false;
  if (kind_ == Kind::tensor) return shape_ == other.shape_;
  return details_ == other.details_ ||
         (details_->name == other.details_->name && details_->fields == other.details_->fields);
}

std::string to_string(const Type& type) {
  if (type.is_list()) return "list of " + to_string(type.entry());
  switch (type.kind()) {
    case Kind::tensor:
      return fmt::format("tensor {} {}", to_string(type.dtype()), to_string(type.shape()));
    case Kind::image:
      if (type.size() == Size{}) return "image " + to_string(type.format());
      return fmt::format("image {}x{} {}", length_text(type.size().width), length_text(type.size().height),
                         to_string(type.format()));
    case Kind::region:
      return "region";
    case Kind::classes:
      return "classes";
    case Kind::object:
      return type.name();
    case Kind::record: {
      std::string text;
      for (const auto& [name, field] : type.fields())
        text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", name, to_string(field));
      return "{" + text + "}";
    }
    case Kind::unknown:
      break;
  }
  return "unknown";
}

}
