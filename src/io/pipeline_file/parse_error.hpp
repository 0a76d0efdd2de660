#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/fail.hpp"
#include "io/pipeline_file/yaml.hpp"

namespace skerry::pipeline_file {

/// An error on its way up to the place that knows the file's name.
struct ParseError : Error {
  ParseError(Position at, const std::string& message, bool is_usage = true)
      : Error(message), position(at), usage(is_usage) {}

  /// Its line is as in `Item`, or 0 for the whole file.
  Position position;
  /// Whether it becomes a `UsageError`.
  bool usage;
  /// The entry that it is in, as in "step 'faces'", which the message starts with, and its name if that is a step.
  std::string title;
  std::string step;
};

template <class... Args>
[[noreturn]] void refuse_at(Position position, fmt::format_string<Args...> format, Args&&... args) {
  throw ParseError(position, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
[[noreturn]] void refuse_at(int line, fmt::format_string<Args...> format, Args&&... args) {
  throw ParseError({line}, fmt::format(format, std::forward<Args>(args)...));
}

/// Throws the `Error` being handled again as a `ParseError`, at `position` unless it has its own. Its message
/// comes after "WHAT 'KEY': " and "in DETAIL: ", unless those are empty.
[[noreturn]] void rethrow_at(Position position, std::string_view what, const std::string& key,
                             std::string_view detail = {});

/// Runs `action`. Its errors get a line and, unless `what` is empty, start with "WHAT 'KEY': ".
template <class Action>
decltype(auto) about(std::string_view what, const Item& entry, const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    rethrow_at({entry.line}, what, entry.key);
  }
}

/// For suggestions and lists of keys.
template <class Range, class Name>
std::vector<std::string> names_of(const Range& things, const Name& name) {
  std::vector<std::string> names;
  names.reserve(things.size());
  for (const auto& thing : things) names.emplace_back(std::invoke(name, thing));
  return names;
}

/// As in "'abc'", "a list" or "nothing".
std::string describe(const Item& item);
/// Refuses all but a map whose keys are among `known`.
void check_keys(const Item& map, std::span<const std::string> known);
/// The entries of the map under `key`, which may be missing.
std::span<const Item> entries_of(const Item& parent, std::string_view key);

}
