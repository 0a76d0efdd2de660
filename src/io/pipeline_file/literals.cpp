#include "io/pipeline_file/literals.hpp"

#include <algorithm>
#include <cmath>

#include "io/pipeline_file/parse_error.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

constexpr double largest_exact = 9'007'199'254'740'991;

bool is_true(const Item& item) { return item.text == "true" || item.text == "True"; }
bool is_flag(const Item& item) { return is_true(item) || item.text == "false" || item.text == "False"; }

bool all_leaves(const Item& item, bool (*holds)(const Item&)) {
  if (!item.is_list()) return holds(item);
  return std::ranges::all_of(item.items, [&](const Item& entry) { return all_leaves(entry, holds); });
}

bool is_integer(const Item& item) {
  const std::string_view text = item.text;
  return parse_number(text) && text.find_first_of("./") == std::string_view::npos &&
         (text.find("0x") != std::string_view::npos || text.find_first_of("eE") == std::string_view::npos);
}

void flags_to_numbers(Item& item) {
  if (is_flag(item)) item.text = std::to_string(int{is_true(item)});
  std::ranges::for_each(item.items, flags_to_numbers);
}

/// With the divisor's sign.
double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

std::optional<double> apply(std::string_view symbol, double a, double b) {
  if (symbol == "neg") return -a;
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "**") return std::pow(a, b);
  if (symbol == "abs") return std::abs(a);
  if (symbol == "sqrt") return std::sqrt(a);
  if (symbol == "min") return std::isnan(b) ? b : std::min(a, b);
  if (symbol == "max") return std::isnan(b) ? b : std::max(a, b);
  if (symbol != "/" && symbol != "//" && symbol != "%") return std::nullopt;
  if (b == 0) refuse("it divides by zero; write inf or nan if you mean that");
  if (symbol == "/") return a / b;
  return symbol == "%" ? modulo(a, b) : std::round((a - modulo(a, b)) / b);
}

std::optional<Item> fold_numbers(std::string_view symbol, const Item& left, const Item& right) {
  const std::optional<double> a = parse_number(left.text);
  const std::optional<double> b = parse_number(right.text);
  const std::optional<double> result = a && b ? apply(symbol, *a, *b) : std::nullopt;
  if (!result) return std::nullopt;
  if (is_integer(left) && is_integer(right) && symbol != "/" && symbol != "sqrt" && (symbol != "**" || *b >= 0)) {
    if (std::max({std::abs(*a), std::abs(*b), std::abs(*result)}) > largest_exact) return std::nullopt;
    return Item::plain(std::to_string(static_cast<std::int64_t>(*result)));
  }
  Item number = write_param(*result);
  mark_as_floats(number);
  return number;
}

}

bool is_numeric(const Item& item) {
  return all_leaves(item, [](const Item& leaf) { return is_flag(leaf) || parse_number(leaf.text); });
}

std::optional<std::int64_t> integer_of(const Item& item) {
  if (!is_integer(item) || std::abs(*parse_number(item.text)) > largest_exact) return std::nullopt;
  return static_cast<std::int64_t>(*parse_number(item.text));
}

void mark_as_floats(Item& item) {
  if (is_integer(item)) item.text += ".0";
  std::ranges::for_each(item.items, mark_as_floats);
}

Tensor literal_tensor(const Item& item, Integers integers) {
  Item digits = item;
  flags_to_numbers(digits);
  Tensor numbers = read_tensor(digits);
  if (numbers.elements() == 0) return numbers;
  if (all_leaves(item, is_flag)) return Tensor::of(DType::boolean, numbers.shape(), numbers.numbers());
  if (integers == Integers::as_f64 || !all_leaves(digits, is_integer)) return numbers;
  if (!all_leaves(digits, [](const Item& leaf) { return integer_of(leaf).has_value(); }))
    refuse("an integer is beyond the limit of 2^53; write it as a float, such as 1e18");
  return Tensor::of(DType::i64, numbers.shape(), numbers.numbers());
}

Item sliced(const Item& list, std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
            std::optional<std::int64_t> step) {
  if (step == 0) refuse("a slice's step cannot be 0");
  const std::int64_t stride = step.value_or(1);
  const std::int64_t length = std::ssize(list.items);
  const std::int64_t lowest = stride > 0 ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto place = [&](std::int64_t bound) {
    return std::clamp(bound < 0 ? bound + length : bound, lowest, highest);
  };
  const auto [first, last] = stride > 0 ? std::pair(lowest, highest) : std::pair(highest, lowest);
  const std::int64_t end = stop ? place(*stop) : last;
  Item entries = Item::list();
  for (std::int64_t i = start ? place(*start) : first; stride > 0 ? i < end : i > end; i += stride)
    entries.items.push_back(list.items[i]);
  return entries;
}

std::optional<Item> fold(std::string_view symbol, std::span<const Item* const> operands) {
  const Item& left = *operands.front();
  const Item& right = *operands.back();
  if (!left.is_list() && !right.is_list()) return fold_numbers(symbol, left, right);
  const std::size_t length = (left.is_list() ? left : right).items.size();
  if (length == 0 || (right.is_list() && right.items.size() != length)) return std::nullopt;
  Item results = Item::list();
  for (std::size_t i = 0; i < length; ++i) {
    std::optional<Item> result =
        fold_numbers(symbol, left.is_list() ? left.items[i] : left, right.is_list() ? right.items[i] : right);
    if (!result) return std::nullopt;
    results.items.push_back(std::move(*result));
  }
  return results;
}

}
