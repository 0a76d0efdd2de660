#include "io/npy.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/fail.hpp"
#include "io/limits.hpp"

namespace skerry::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view blanks = " \t\r\n";
constexpr std::array<std::pair<DType, std::string_view>, 10> codes{{{DType::u8, "u1"},
                                                                    {DType::i8, "i1"},
                                                                    {DType::u16, "u2"},
                                                                    {DType::i16, "i2"},
                                                                    {DType::i32, "i4"},
                                                                    {DType::i64, "i8"},
                                                                    {DType::f16, "f2"},
                                                                    {DType::f32, "f4"},
                                                                    {DType::f64, "f8"},
                                                                    {DType::boolean, "b1"}}};

[[noreturn]] void fail_header() { fail("its header is damaged; save it again with numpy.save"); }

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string read_header(std::istream& file) {
  constexpr std::uint32_t longest = 1U << 16U;
  std::array<char, magic.size() + 2> start{};
  file.read(start.data(), start.size());
  if (std::string_view(start.data(), magic.size()) != magic) fail("it is no NumPy array; save it with numpy.save");
  const bool first_version = start[magic.size()] == 1;
  std::uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), first_version ? 2 : 4);
  std::string header(std::min(length, longest), ' ');
  if (length > longest || !file.read(header.data(), length)) fail_header();
  return header;
}

/// The header, which is a Python dictionary, from the value of `key` onwards.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) fail_header();
  header.remove_prefix(colon + 1);
  skip(header, blanks);
  return header;
}

DType parse_code(std::string_view quoted) {
  skip(quoted, "'\"<>|=");
  const std::string_view code = quoted.substr(0, quoted.find_first_of("'\""));
  for (const auto& [dtype, known] : codes)
    if (code == known) return dtype;
  fail("its elements are of a type that Skerry lacks; convert them first, as with astype(numpy.float32)");
}

Shape parse_shape(std::string_view tuple) {
  if (!tuple.starts_with('(')) fail_header();
  Shape shape;
  for (skip(tuple, "( "); !tuple.starts_with(')'); skip(tuple, "L, ")) {
    std::int64_t length = 0;
    const auto [end, error] = std::from_chars(tuple.data(), tuple.data() + tuple.size(), length);
    if (error != std::errc() || length < 0) fail_header();
    if (shape.size() == Shape::max_rank) fail("it has more than {} axes; reshape it first", Shape::max_rank);
    shape.push_back(length);
    tuple.remove_prefix(end - tuple.data());
  }
  return shape;
}

/// Reads up to the elements.
NpyLayout read_layout(std::istream& file) {
  if (!file) fail("cannot open it: {}", std::strerror(errno));
  const std::string header = read_header(file);
  const std::string_view code = value_of(header, "descr");
  const DType dtype = parse_code(code);
  const Shape shape = parse_shape(value_of(header, "shape"));
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t length : shape)
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) fail_header();
  return {.type = Type::tensor(dtype, shape),
          .offset = file.tellg(),
          .big_endian = code[1] == '>',
          .column_major = value_of(header, "fortran_order").starts_with("True")};
}

Tensor from_column_major(const Tensor& stored) {
  Shape strides;
  auto stride = static_cast<std::int64_t>(size_of(stored.dtype()));
  for (const std::int64_t length : stored.shape()) strides.push_back(std::exchange(stride, stride * length));
  return Tensor::view(stored.dtype(), stored.shape(), stored.data(), strides, stored.owner()).packed();
}

}

NpyLayout read_npy_layout(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return read_layout(file);
}

bool is_picture_array(DType dtype, const Shape& shape) {
  return dtype == DType::u8 && shape.elements() > 0 && (shape.size() == 2 || (shape.size() == 3 && shape[2] == 3));
}

Tensor read_npy(const std::string& path) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (error) fail("a .npy must be a regular file: {}", error.message());
  std::ifstream file(path, std::ios::binary);
  const NpyLayout layout = read_layout(file);
  const DType dtype = layout.type.dtype();
  const Shape& shape = layout.type.shape();
  // Before any memory is taken for it.
  if (const std::int64_t bytes = shape.elements() * static_cast<std::int64_t>(size_of(dtype));
      bytes > size - layout.offset)
    fail("it is cut short: {} elements of {} take {} bytes, and it has {}", to_string(shape), to_string(dtype), bytes,
         size - layout.offset);
  if (is_picture_array(dtype, shape)) check_pixels(shape[1], shape[0], max_picture_pixels);

  const Tensor array(dtype, shape);
  if (!file.read(reinterpret_cast<char*>(array.data()), static_cast<std::streamsize>(array.bytes())))
    fail("cannot read it: {}", std::strerror(errno));
  if (layout.big_endian) {
    for (std::size_t at = 0; at < array.bytes(); at += size_of(dtype))
      std::reverse(array.data() + at, array.data() + at + size_of(dtype));
  }
  return layout.column_major ? from_column_major(array) : array;
}

std::string npy_header(DType dtype, std::span<const std::int64_t> shape) {
  // A multiple of 64, as NumPy asks, with room for ten axes of 18 digits.
  constexpr std::size_t total = 320;
  constexpr std::size_t text = total - magic.size() - 4;
  std::string axes;
  for (const std::int64_t length : shape) axes += fmt::format("{}, ", length);
  std::string header(magic);
  header += {1, 0, static_cast<char>(text % 256), static_cast<char>(text / 256)};
  header += fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}", size_of(dtype) > 1 ? '<' : '|',
                        std::ranges::find(codes, dtype, &std::pair<DType, std::string_view>::first)->second, axes);
  header.resize(total - 1, ' ');
  return header + '\n';
}

}
