// Gets an island's machine code from its backend, or from the cache on disk.
#pragma once

#include "core/machine.hpp"
#include "core/plan.hpp"

namespace skerry {

/// Stands for all of an island. Empty if it holds a model or a user's own object.
std::string digest_of(const Island& island);

/// An island's code, from the cache if it is there. Without a machine, it is for this very processor.
Bytes code_of(const PlannedIsland& island, const Machine* machine = nullptr);

/// Fills in each island's code.
void generate_code(Plan& plan);

Bytes bytes_of(std::string_view text);

}  // namespace skerry
