// One value or a list of them, seen as a list.
#pragma once

#include <span>

#include "skerry/data.hpp"

namespace skerry {

/// A list's entries. Any other value is one entry, and a skipped value an empty one.
inline std::span<const Data> entries_of(const Data& data) { return data.is_list() ? data.list() : std::span(&data, 1); }

}
