// An op's parameters: their values, and their descriptions.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "skerry/tensor.hpp"

namespace SKERRY_API skerry {

/// A network that an engine has read. See `load_model` in model.hpp.
struct ModelData;
using Model = std::shared_ptr<const ModelData>;

/// The value of one parameter. The default is "not given".
class ParamValue {
 public:
  using Variant = std::variant<std::monostate, bool, double, std::string, std::vector<double>, std::vector<std::string>,
                               Tensor, Model>;

  ParamValue() = default;
  // NOLINTBEGIN(*-explicit-constructor, *-explicit-conversions)
  ParamValue(bool flag) : value_(flag) {}
  template <class T>
    requires(std::is_arithmetic_v<T>)
  ParamValue(T number) : value_(static_cast<double>(number)) {}
  ParamValue(const char* text) : value_(std::string(text)) {}
  ParamValue(std::string text) : value_(std::move(text)) {}
  ParamValue(std::vector<double> numbers) : value_(std::move(numbers)) {}
  ParamValue(std::vector<std::string> texts) : value_(std::move(texts)) {}
  ParamValue(Size size)
      : value_(std::vector<double>{static_cast<double>(size.width), static_cast<double>(size.height)}) {}
  ParamValue(DType dtype) : value_(std::string(to_string(dtype))) {}
  ParamValue(Color color) : value_(std::string(to_string(color))) {}
  ParamValue(Tensor tensor) : value_(std::move(tensor)) {}
  ParamValue(Model model) : value_(std::move(model)) {}
  template <class T>
  ParamValue(const std::optional<T>& maybe) : ParamValue(maybe ? ParamValue(*maybe) : ParamValue()) {}
  // NOLINTEND(*-explicit-constructor, *-explicit-conversions)

  bool given() const { return value_.index() != 0; }
  const Variant& variant() const { return value_; }

  bool operator==(const ParamValue&) const = default;

 private:
  Variant value_;
};

/// As a pipeline file would have it; a model and a large tensor are only named.
std::string to_string(const ParamValue& value);

/// Parameters by name. Those that an op's rules and kernels see are checked, and have their defaults filled in.
class Params {
 public:
  using Entry = std::pair<std::string, ParamValue>;

  Params() = default;
  Params(std::initializer_list<Entry> entries);

  /// Setting a value that is not given removes the entry.
  Params& set(std::string_view name, ParamValue value);
  bool has(std::string_view name) const { return (*this)[name].given(); }
  const ParamValue& operator[](std::string_view name) const;

  bool flag(std::string_view name) const;
  double number(std::string_view name) const;
  int integer(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  const std::vector<double>& numbers(std::string_view name) const;
  const std::vector<std::string>& texts(std::string_view name) const;
  Size size(std::string_view name) const;
  DType dtype(std::string_view name) const { return parse_dtype(text(name)); }
  const Tensor& tensor(std::string_view name) const;
  const Model& model(std::string_view name) const;

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool operator==(const Params&) const = default;

 private:
  std::vector<Entry> entries_;
};

enum class ParamKind : std::uint8_t {
  flag,
  integer,
  number,
  text,
  /// A list; one number stands for a list of one.
  integers,
  numbers,
  texts,
  /// [width, height], or one number for both.
  size,
  /// Numbers in nested lists.
  tensor,
  model,
};

/// Describes one parameter, once, for the pipeline file, the reference, the bindings and the tests.
struct Param {
  std::string name;
  ParamKind kind = ParamKind::number;
  std::string doc;
  /// Without a default, the parameter is required unless it is `optional`.
  ParamValue fallback;
  bool optional = false;
  /// For `text`: the values allowed, or none for any.
  std::vector<std::string> choices;
  /// For numbers, lists of them and sizes.
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();
};

}  // namespace skerry
