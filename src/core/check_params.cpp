// Checks a step's parameters against its op's description, and fills in the defaults.
#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry {
namespace {

using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;

[[noreturn]] void wrong(const Param& param, const ParamValue& value, std::string_view wanted) {
  refuse("'{}' must be {}, not {}", param.name, wanted, to_string(value));
}

template <class T>
const T& as(const Param& param, const ParamValue& value, std::string_view wanted) {
  if (const T* held = std::get_if<T>(&value.variant())) return *held;
  wrong(param, value, wanted);
}

/// One entry stands for a list of one.
template <class T>
std::vector<T> as_list(const Param& param, const ParamValue& value, std::string_view wanted) {
  if (const T* one = std::get_if<T>(&value.variant())) return {*one};
  return as<std::vector<T>>(param, value, wanted);
}

void check_number(const Param& param, double number, bool whole) {
  constexpr double largest_whole = std::numeric_limits<int>::max();
  if (!std::isfinite(number)) wrong(param, number, "a finite number");
  if (whole && number != std::floor(number)) wrong(param, number, "a whole number");
  const double lowest_whole = param.kind == ParamKind::size && param.min < -largest_whole ? 1 : -largest_whole;
  const double min = whole ? std::max(param.min, lowest_whole) : param.min;
  const double max = whole ? std::min(param.max, largest_whole) : param.max;
  if (number < min) wrong(param, number, fmt::format("at least {}", min));
  if (number > max) wrong(param, number, fmt::format("at most {}", max));
}

void check_choice(const Param& param, const std::string& text) {
  if (!param.choices.empty() && std::ranges::find(param.choices, text) == param.choices.end())
    refuse("'{}' cannot be '{}'; {}", param.name, text, suggestion(text, param.choices));
}

/// A number's `choices` are words that may stand in its place.
bool is_word_for_number(const Param& param, const ParamValue& value) {
  return std::ranges::any_of(param.choices, [&](const std::string& word) { return value == ParamValue(word); });
}

std::string number_or_words(const Param& param) {
  return param.choices.empty() ? "a number" : "a number or " + listed(param.choices);
}

Tensor as_doubles(const Param& param, const ParamValue& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value.variant()))
    return tensor->dtype() == DType::f64 ? *tensor : Tensor::of(DType::f64, tensor->shape(), tensor->numbers());
  const Numbers numbers = as_list<double>(param, value, "numbers, or lists of them");
  const bool scalar = std::holds_alternative<double>(value.variant());
  return Tensor::of(DType::f64, scalar ? Shape{} : Shape{std::ssize(numbers)}, numbers);
}

/// A file cannot tell the number 2 from the text "2", so other callers need not either.
Texts as_texts(const Param& param, const ParamValue& value) {
  if (!std::holds_alternative<double>(value.variant()) && !std::holds_alternative<Numbers>(value.variant()))
    return as_list<std::string>(param, value, "a list of texts");
  Texts texts;
  for (const double number : as_list<double>(param, value, "")) texts.push_back(fmt::format("{}", number));
  return texts;
}

ParamValue normal_form(const Param& param, const ParamValue& value) {
  switch (param.kind) {
    case ParamKind::flag:
      return as<bool>(param, value, "true or false");
    case ParamKind::integer:
    case ParamKind::number:
      if (!is_word_for_number(param, value))
        check_number(param, as<double>(param, value, number_or_words(param)), param.kind == ParamKind::integer);
      return value;
    case ParamKind::text:
      check_choice(param, as<std::string>(param, value, "text"));
      return value;
    case ParamKind::integers:
    case ParamKind::numbers:
    case ParamKind::size: {
      const bool size = param.kind == ParamKind::size;
      const char* wanted = size ? "[width, height], or one number for both" : "a list of numbers";
      Numbers numbers = as_list<double>(param, value, wanted);
      if (size && numbers.size() == 1) numbers.push_back(numbers[0]);
      if (size && numbers.size() != 2) wrong(param, value, wanted);
      for (const double number : numbers) check_number(param, number, param.kind != ParamKind::numbers);
      return numbers;
    }
    case ParamKind::texts: {
      Texts texts = as_texts(param, value);
      for (const std::string& text : texts) check_choice(param, text);
      return texts;
    }
    case ParamKind::tensor:
      return as_doubles(param, value);
    case ParamKind::model:
      if (!as<Model>(param, value, "a model")) wrong(param, value, "a loaded model");
      break;
  }
  return value;
}

}

Params check_params(std::span<const Param> described, const Params& given) {
  for (const auto& [name, value] : given) {
    if (std::ranges::find(described, name, &Param::name) != described.end()) continue;
    Texts known;
    for (const Param& param : described) known.push_back(param.name);
    refuse("there is no parameter '{}'; {}", name, suggestion(name, known));
  }
  Params checked;
  for (const Param& param : described) {
    const ParamValue& value = given.has(param.name) ? given[param.name] : param.fallback;
    if (value.given()) {
      checked.set(param.name, normal_form(param, value));
    } else if (!param.optional) {
      refuse("'{}' is missing; {}", param.name,
             param.choices.empty() ? "give it a value. " + param.doc : "the choices are " + listed(param.choices));
    }
  }
  return checked;
}

}
