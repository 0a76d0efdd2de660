#pragma once

#include <functional>
#include <span>

#include "backends/halide/load/island_code.hpp"
#include "backends/halide/load/tables.hpp"

namespace skerry::halide {

/// One run of an island.
struct IslandCall {
  const Island& island;
  const Call& call;
  /// By number, the data of each value that is in memory.
  std::span<const Data*> values;
  /// By number, what makes the tables of each node.
  std::span<const MakeTables* const> table_makers;
  Scratch& scratch;
};

/// Cuts a sweep into strips, and calls its kernel for each, on several threads if there is enough work.
void run_in_strips(const Sweep& sweep, const IslandCall& run, const std::function<void(void**)>& kernel);

}  // namespace skerry::halide
