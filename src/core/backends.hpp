// The registry of backends, and the order in which placement asks them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "skerry/backend.hpp"

namespace skerry {

/// Adds one of Skerry's own backends. It returns a value so that a static initialiser can call it.
bool add_builtin_backend(std::shared_ptr<const Backend> backend);

/// Throws a `UsageError` that suggests a similar name if there is no such backend.
const Backend& find_backend(std::string_view name);

/// The backends that placement asks, best first, for the user's list. `user` and `native` are always among them.
std::vector<const Backend*> backends_in_order(const std::vector<std::string>& wanted);

/// The one that has every image op, and runs them one by one.
const Backend& reference_backend();

/// Whether it holds users' plain kernels, any of which may skip its output without saying so.
bool holds_user_kernels(const Backend* backend);
/// Whether it holds the decoders, region arithmetic and ops over time, which no image backend is expected to take.
bool holds_native_kernels(const Backend* backend);

}  // namespace skerry
