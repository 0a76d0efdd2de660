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

/// Throws the exception being handled again, with "CONTEXT: " before its message. A `UsageError` stays one.
[[noreturn]] void rethrow_within(std::string_view context);
/// The same for an exception that is held, without throwing.
std::exception_ptr within(std::string_view context, const std::exception_ptr& error);

/// For faults in Skerry itself.
void invariant(bool holds, std::source_location where = std::source_location::current());

/// "a, b and c".
std::string listed(std::span<const std::string> names);
/// The cure for a name that is not among `known`: "did you mean 'x'?", or else a list of the choices.
std::string suggestion(std::string_view name, std::span<const std::string> known);

}  // namespace skerry
