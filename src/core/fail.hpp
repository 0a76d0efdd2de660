// Throwing errors, and adding context to them on their way up.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <source_location>
#include <span>
#include <string>

#include "skerry/error.hpp"

namespace skerry {

/// Something failed at run time.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// The user's graph or option is wrong.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw UsageError(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws the exception being handled again, with "CONTEXT: " before its message. It keeps its fields, and a
/// `UsageError` stays one.
[[noreturn]] void rethrow_within(std::string_view context);
/// The same for an exception that is held, without throwing.
std::exception_ptr within(std::string_view context, const std::exception_ptr& error);
/// The same, and fills in the fields that the error lacks. With an empty `prefix`, the message stays as it is, and an
/// exception of a user's own class is left alone.
std::exception_ptr within(std::string_view prefix, const ErrorContext& fields, const std::exception_ptr& error);
/// The fields of an `Error`, or empty ones for any other exception.
ErrorContext context_of(const std::exception_ptr& error);

/// Blames the exception being handled on a step, unless it names one already. `title` stands before the message, and
/// is "step 'NAME'" by default.
[[noreturn]] void rethrow_in_step(const std::string& step, std::string_view title = {});
/// Throws a `UsageError` about a step, with `title` and a colon before the message.
template <class... Args>
[[noreturn]] void refuse_step(const std::string& step, std::string_view title, fmt::format_string<Args...> format,
                              Args&&... args) {
  throw UsageError(fmt::format("{}: {}", title, fmt::format(format, std::forward<Args>(args)...)), {.step = step});
}

/// For faults in Skerry itself.
void invariant(bool holds, std::source_location where = std::source_location::current());

/// "a, b and c".
std::string listed(std::span<const std::string> names);
/// The cure for a name that is not among `known`: "did you mean 'x'?", or else a list of the choices.
std::string suggestion(std::string_view name, std::span<const std::string> known);

}  // namespace skerry
