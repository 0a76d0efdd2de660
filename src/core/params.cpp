#include "skerry/params.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "skerry/model.hpp"

namespace skerry {
namespace {

template <class T>
const T& get(const Params& params, std::string_view name) {
  const ParamValue& value = params[name];
  if (const T* held = std::get_if<T>(&value.variant())) return *held;
  if (!value.given()) refuse("'{}' is missing; give it a value", name);
  fail("the parameter '{}' holds {}, and was read as another kind", name, to_string(value));
}

struct Printer {
  std::string operator()(std::monostate /*nothing*/) const { return "nothing"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(double number) const { return fmt::format("{}", number); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const Model& model) const { return model ? model->options.name : "nothing"; }
  std::string operator()(const Tensor& tensor) const {
    constexpr std::size_t most_shown = 9;
    if (tensor.shape().empty()) return (*this)(tensor.numbers()[0]);
    return tensor.elements() <= most_shown ? (*this)(tensor.numbers()) : to_string(tensor.type());
  }
  template <class T>
  std::string operator()(const std::vector<T>& entries) const {
    std::string text;
    for (const T& entry : entries) text += (text.empty() ? "" : ", ") + (*this)(entry);
    return "[" + text + "]";
  }
};

}

std::string to_string(const ParamValue& value) { return std::visit(Printer{}, value.variant()); }

Params::Params(std::initializer_list<Entry> entries) {
  for (const auto& [name, value] : entries) set(name, value);
}

Params& Params::set(std::string_view name, ParamValue value) {
  // Sorted, so that equality does not depend on the order in which they were set.
  const auto place = std::ranges::lower_bound(entries_, name, std::less<>(), &Entry::first);
  if (place == entries_.end() || place->first != name) {
    if (value.given()) entries_.emplace(place, name, std::move(value));
  } else if (value.given()) {
    place->second = std::move(value);
  } else {
    entries_.erase(place);
  }
  return *this;
}

const ParamValue& Params::operator[](std::string_view name) const {
  static const ParamValue nothing;
  for (const auto& [key, value] : entries_)
    if (key == name) return value;
  return nothing;
}

bool Params::flag(std::string_view name) const { return get<bool>(*this, name); }
double Params::number(std::string_view name) const { return get<double>(*this, name); }
int Params::integer(std::string_view name) const { return static_cast<int>(number(name)); }
const std::string& Params::text(std::string_view name) const { return get<std::string>(*this, name); }
const Tensor& Params::tensor(std::string_view name) const { return get<Tensor>(*this, name); }
const Model& Params::model(std::string_view name) const { return get<Model>(*this, name); }

const std::vector<double>& Params::numbers(std::string_view name) const {
  return get<std::vector<double>>(*this, name);
}

const std::vector<std::string>& Params::texts(std::string_view name) const {
  return get<std::vector<std::string>>(*this, name);
}

Size Params::size(std::string_view name) const {
  const std::vector<double>& sides = numbers(name);
  return {static_cast<int>(sides.at(0)), static_cast<int>(sides.at(1))};
}

}
