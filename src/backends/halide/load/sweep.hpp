#pragma once

#include <functional>
#include <span>

#include "backends/halide/load/program.hpp"
#include "backends/halide/load/scratch.hpp"

namespace skerry::halide {

/// One run of an island.
struct IslandCall {
  const Island& island;
  const Call& call;
  /// By number, the data of each value that is in memory.
  std::span<const Data*> values;
  Scratch& scratch;
};

/// Cuts a pass into strips, and calls its kernel for each, on several threads if there is enough work.
void sweep(const Pass& pass, const IslandCall& run, const std::function<void(void**)>& kernel);

}  // namespace skerry::halide
