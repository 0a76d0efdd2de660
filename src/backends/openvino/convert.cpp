#include "backends/openvino/convert.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <sstream>

namespace skerry::openvino {
namespace {

/// In the order of `DType`.
constexpr std::array element_types{ov::element::u8,  ov::element::i8,     ov::element::u16, ov::element::i16,
                                   ov::element::i32, ov::element::i64,    ov::element::f16, ov::element::f32,
                                   ov::element::f64, ov::element::boolean};

/// Removes each stretch from `open` to the end of `close`, or to the end of the line.
void cut(std::string& line, std::string_view open, std::string_view close) {
  for (std::size_t start = line.find(open); start != std::string::npos; start = line.find(open)) {
    const std::size_t end = line.find(close, start + open.size());
    line.erase(start, end == std::string::npos ? end : end + close.size() - start);
  }
}

DType dtype_of(ov::element::Type type) {
  const auto* found = std::ranges::find(element_types, type);
  if (found == element_types.end())
    fail("an input or output holds {}, which Skerry has no type for; export the model with a cast there",
         type.get_type_name());
  return static_cast<DType>(found - element_types.begin());
}

}  // namespace

Type type_of(const ov::Output<const ov::Node>& port) {
  if (port.get_partial_shape().rank().is_dynamic() || port.get_element_type().is_dynamic()) return {};
  Shape shape;
  for (const ov::Dimension& axis : port.get_partial_shape())
    shape.push_back(axis.is_static() ? axis.get_length() : any_size);
  return Type::tensor(dtype_of(port.get_element_type()), shape);
}

ov::PartialShape partial_shape(const Shape& shape) {
  static_assert(any_size == -1, "OpenVINO's free axis is -1");
  return std::vector<std::int64_t>(shape.begin(), shape.end());
}

ov::Tensor view_of(const Tensor& tensor) {
  const ov::element::Type type = element_types.at(static_cast<std::size_t>(tensor.dtype()));
  const ov::Shape shape(tensor.shape().begin(), tensor.shape().end());
  return tensor.elements() == 0 ? ov::Tensor(type, shape) : ov::Tensor(type, shape, static_cast<void*>(tensor.data()));
}

Tensor copy_of(const ov::Tensor& tensor) {
  Shape shape;
  for (const std::size_t axis : tensor.get_shape()) shape.push_back(static_cast<std::int64_t>(axis));
  Tensor copy(dtype_of(tensor.get_element_type()), shape);
  if (copy.elements() > 0) tensor.copy_to(view_of(copy));
  return copy;
}

ov::Tensor tensor_of_bytes(std::string_view bytes) {
  if (bytes.empty()) return {};
  ov::Tensor tensor(ov::element::u8, ov::Shape{bytes.size()});
  std::memcpy(tensor.data(), bytes.data(), bytes.size());
  return tensor;
}

std::string cause_in(std::string_view message) {
  constexpr std::string_view summary = "\nSummary:\n";
  if (const std::size_t at = message.find(summary); at != std::string_view::npos)
    message.remove_prefix(at + summary.size());

  constexpr std::size_t enough = 240;
  std::istringstream lines{std::string(message)};
  std::string cause;
  for (std::string line; cause.size() < enough && std::getline(lines, line);) {
    if (line.starts_with("FrontEnd API failed") || line.starts_with("Exception from ")) continue;
    if (line.starts_with("-- ")) line.erase(0, 3);
    cut(line, "Check '", " failed at ");
    cut(line, "src/", ":");
    cut(line, "While validating node '", "' with friendly_name ");
    line.erase(line.find_last_not_of(" .!\r") + 1);
    // All that is left of a place in the source is its line number.
    if (line.find_first_not_of("0123456789: ") == std::string::npos) continue;
    if (!cause.empty()) cause += cause.back() == ':' ? " " : "; ";
    cause += line.starts_with('\'') ? "at node " + line : line;
  }
  return cause.empty() ? "OpenVINO failed without giving a reason" : cause;
}

}  // namespace skerry::openvino
