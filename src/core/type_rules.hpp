// What ops that hand on values from other frames or other branches need to know about types.
#pragma once

#include <optional>

#include "skerry/data.hpp"
#include "skerry/op.hpp"

namespace skerry {

/// The narrowest type that admits both, with the sizes in which they differ left open. Nothing if they differ in more.
std::optional<Type> common_type(const Type& a, const Type& b);

/// Whether the data is not skipped and is of this type. What was kept from an earlier frame may be of another format.
bool is_of_type(const Data& data, const Type& type);

/// Whether it holds a picture or a tensor whose size is not known.
bool has_open_sizes(const Type& type);

/// Whether the op's output is one of its inputs, so that it needs no memory of its own.
bool forwards(const Op& op);

}
