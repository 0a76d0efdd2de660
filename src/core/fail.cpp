#include "core/fail.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>
#include <typeinfo>
#include <vector>

namespace skerry {
namespace {

/// Edits that turn one word into the other, where swapping two neighbours is one edit and case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i])) == std::tolower(static_cast<unsigned char>(b[j]));
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i - 1, j - 1) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i - 1, j - 2) && same(i - 2, j - 1)) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}

Error::Error(const std::string& message, ErrorContext context)
    : std::runtime_error(message), context_(std::make_shared<const ErrorContext>(std::move(context))) {}

const ErrorContext& Error::context() const {
  static const ErrorContext none;
  return context_ ? *context_ : none;
}

ErrorContext context_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Error& caught) {
    return caught.context();
  } catch (...) {
    return {};
  }
}

std::exception_ptr within(std::string_view prefix, const ErrorContext& fields, const std::exception_ptr& error) {
  ErrorContext merged = context_of(error);
  if (merged.step.empty()) merged.step = fields.step;
  if (merged.source.empty()) merged.source = fields.source;
  if (merged.file.empty() && merged.column == 0)
    std::tie(merged.file, merged.line, merged.column) = std::tie(fields.file, fields.line, fields.column);
  const auto message = [&](std::string_view cause) {
    return prefix.empty() ? std::string(cause) : fmt::format("{}: {}", prefix, cause);
  };
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    return std::make_exception_ptr(Error(message("out of memory; use smaller or fewer frames"), merged));
  } catch (const std::exception& cause) {
    if (prefix.empty() && typeid(cause) != typeid(Error) && typeid(cause) != typeid(UsageError)) return error;
    if (dynamic_cast<const UsageError*>(&cause))
      return std::make_exception_ptr(UsageError(message(cause.what()), merged));
    return std::make_exception_ptr(Error(message(cause.what()), merged));
  } catch (...) {
    if (prefix.empty()) return error;
    return std::make_exception_ptr(Error(message("something that is no std::exception was thrown"), merged));
  }
}

std::exception_ptr within(std::string_view context, const std::exception_ptr& error) {
  return within(context, {}, error);
}

void rethrow_within(std::string_view context) { std::rethrow_exception(within(context, std::current_exception())); }

void rethrow_in_step(const std::string& step, std::string_view title) {
  const std::exception_ptr error = std::current_exception();
  if (!context_of(error).step.empty()) throw;
  const std::string usual = step.empty() ? "" : fmt::format("step '{}'", step);
  std::rethrow_exception(within(title.empty() ? usual : title, {.step = step}, error));
}

void invariant(bool holds, std::source_location where) {
  if (!holds) fail("a fault in Skerry itself, at line {} of {}; please report it", where.line(), where.function_name());
}

std::string listed(std::span<const std::string> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
    text += names[i];
  }
  return text;
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
  constexpr std::size_t longest_compared = 100;
  constexpr std::size_t most_listed = 24;
  if (known.empty()) return "there are none";
  const std::string* best = nullptr;
  std::size_t allowed = std::max<std::size_t>(1, name.size() / 3);
  for (const std::string& candidate : known) {
    const std::size_t distance = edit_distance(name.substr(0, longest_compared), candidate.substr(0, longest_compared));
    if (distance < allowed || (distance == allowed && best == nullptr)) {
      best = &candidate;
      allowed = distance;
    }
  }
  if (best == nullptr && name.size() >= 3) {
    const auto holder = std::ranges::find_if(known, [&](const auto& k) { return k.find(name) != std::string::npos; });
    if (holder != known.end()) best = &*holder;
  }
  if (best != nullptr) return fmt::format("did you mean '{}'?", *best);
  if (known.size() == 1) return fmt::format("the only choice is {}", known[0]);
  if (known.size() <= most_listed) return fmt::format("the choices are {}", listed(known));
  return fmt::format("the {} choices include {}", known.size(), listed(known.first(most_listed / 3)));
}

}
