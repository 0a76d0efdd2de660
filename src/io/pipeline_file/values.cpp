#include "io/pipeline_file/values.hpp"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "core/node.hpp"
#include "io/pipeline_file/parse_error.hpp"

namespace skerry::pipeline_file {
namespace {

std::optional<double> parse_plain_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text == ".inf" || text == ".Inf" || text == ".INF") return sign * std::numeric_limits<double>::infinity();
  if (text == ".nan" || text == ".NaN" || text == ".NAN") return std::numeric_limits<double>::quiet_NaN();
  // Words such as "inf" are names.
  if (text.empty() || (std::isdigit(static_cast<unsigned char>(text[0])) == 0 && text[0] != '.')) return std::nullopt;
  const char* first = std::to_address(text.begin());
  const char* last = first + text.size();
  const auto whole = [last](std::from_chars_result result) { return result.ec == std::errc() && result.ptr == last; };
  if (std::uint64_t bits = 0; text.starts_with("0x") && whole(std::from_chars(first + 2, last, bits, 16)))
    return sign * static_cast<double>(bits);
  if (double number = 0; whole(std::from_chars(first, last, number))) return sign * number;
  return std::nullopt;
}

double read_number(const Item& item) {
  const std::optional<double> number = parse_number(item.text);
  if (!number) refuse_at(item.line, "expected a number, such as 3, 0.5 or 1/255, and found {}", describe(item));
  return *number;
}

bool read_flag(const Item& item) {
  const auto is = [&](const char* word) { return strcasecmp(item.text.c_str(), word) == 0; };
  if (is("true") || is("yes") || is("on")) return true;
  if (is("false") || is("no") || is("off")) return false;
  refuse_at(item.line, "expected true or false, and found {}", describe(item));
}

template <class Read>
auto read_each(const Item& item, const Read& read) {
  std::vector<std::remove_cvref_t<decltype(read(item))>> values;
  if (!item.is_list()) values.push_back(read(item));
  for (const Item& entry : item.items) values.push_back(read(entry));
  return values;
}

void flatten(const Item& item, const Shape& shape, std::size_t axis, std::vector<double>& numbers) {
  if (axis == shape.size()) return numbers.push_back(read_number(item));
  if (!item.is_list() || std::ssize(item.items) != shape[axis])
    refuse_at(item.line, "the rows of a tensor must be alike: expected a list of {}, and found {}", shape[axis],
              describe(item));
  for (const Item& entry : item.items) flatten(entry, shape, axis + 1, numbers);
}

ParamValue read_kind(const Item& item, ParamKind kind) {
  switch (kind) {
    case ParamKind::flag:
      return read_flag(item);
    case ParamKind::integer:
    case ParamKind::number:
      return read_number(item);
    case ParamKind::integers:
    case ParamKind::numbers:
    case ParamKind::size:
      return item.is_list() ? ParamValue(read_each(item, read_number)) : read_number(item);
    case ParamKind::texts:
      return read_each(item, read_text);
    case ParamKind::tensor:
      return read_tensor(item);
    case ParamKind::text:
    case ParamKind::model:
      break;
  }
  return read_text(item);
}

Item write_number(double number) {
  if (std::isnan(number)) return Item::plain(".nan");
  if (std::isinf(number)) return Item::plain(number > 0 ? ".inf" : "-.inf");
  return Item::plain(fmt::format("{}", number));
}

template <class Values, class Write>
Item write_each(const Values& values, const Write& write) {
  Item list = Item::list();
  for (const auto& value : values) list.items.push_back(write(value));
  return list;
}

Item nest(const Shape& shape, std::size_t axis, const double*& next) {
  if (axis == shape.size()) return write_number(*next++);
  Item list = Item::list();
  for (std::int64_t i = 0; i < shape[axis]; ++i) list.items.push_back(nest(shape, axis + 1, next));
  return list;
}

}

std::optional<double> parse_number(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<double> number = parse_plain_number(text.substr(0, slash));
  if (!number || slash == std::string_view::npos) return number;
  const std::optional<double> divisor = parse_plain_number(text.substr(slash + 1));
  if (!divisor || *divisor == 0) return std::nullopt;
  return *number / *divisor;
}

Shape shape_of(const std::vector<double>& lengths) {
  if (lengths.size() > Shape::max_rank) refuse("a tensor has at most {} axes", Shape::max_rank);
  Shape shape;
  for (const double length : lengths) shape.push_back(static_cast<std::int64_t>(length));
  return shape;
}

const std::string& read_text(const Item& item) {
  if (!item.is_scalar() || item.is_null())
    refuse_at(item.line, "expected a name or a text, and found {}", describe(item));
  return item.text;
}

Tensor read_tensor(const Item& item) {
  std::vector<double> lengths;
  for (const Item* row = &item; row != nullptr && row->is_list();
       row = row->items.empty() ? nullptr : row->items.data())
    lengths.push_back(static_cast<double>(row->items.size()));
  const Shape shape = shape_of(lengths);
  std::vector<double> numbers;
  flatten(item, shape, 0, numbers);
  return Tensor::of(DType::f64, shape, numbers);
}

ParamValue read_param(const Item& item, const Param& param) {
  if (item.is_null()) return {};
  const bool word = !param.choices.empty() && item.is_scalar() && !parse_number(item.text);
  ParamValue value = about("key", item, [&] { return read_kind(item, word ? ParamKind::text : param.kind); });
  about("", item, [&] { check_params({&param, 1}, {{param.name, value}}); });
  return value;
}

Params read_params(const Item& map, std::span<const Param> described) {
  check_keys(map, names_of(described, &Param::name));
  Params params;
  for (const Item& entry : map.items)
    params.set(entry.key, read_param(entry, *std::ranges::find(described, entry.key, &Param::name)));
  return params;
}

Item write_text(std::string text) {
  Item item = Item::plain(std::move(text));
  item.quoted = item.is_null() || parse_number(item.text);
  return item;
}

Item write_tensor(const Tensor& tensor) {
  if (tensor.elements() > max_values)
    refuse("a tensor has more elements than the limit of {}; make it an input", max_values);
  const std::vector<double> numbers = tensor.numbers();
  if (tensor.dtype() == DType::i64 && Tensor::of(DType::i64, tensor.shape(), numbers) != tensor)
    refuse("a pipeline file cannot hold integers beyond 2^53 exactly; make the tensor an input");
  const double* next = numbers.data();
  return nest(tensor.shape(), 0, next);
}

Item write_param(const ParamValue& value) {
  const ParamValue::Variant& held = value.variant();
  if (const auto* flag = std::get_if<bool>(&held)) return Item::plain(*flag ? "true" : "false");
  if (const auto* number = std::get_if<double>(&held)) return write_number(*number);
  if (const auto* text = std::get_if<std::string>(&held)) return write_text(*text);
  if (const auto* numbers = std::get_if<std::vector<double>>(&held)) return write_each(*numbers, write_number);
  if (const auto* texts = std::get_if<std::vector<std::string>>(&held)) return write_each(*texts, write_text);
  return write_tensor(std::get<Tensor>(held));
}

Item write_params(const Params& params) {
  Item map = Item::map();
  for (const auto& [name, value] : params) map.add(name, write_param(value));
  return map;
}

}
