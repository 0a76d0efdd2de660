#pragma once

#include <functional>
#include <vector>

#include "core/engine.hpp"

namespace skerry::test {

/// Where a stub request is when it calls `StubModel::hook`.
enum class Stage : std::uint8_t { compile, bind, start, run, outputs };

/// A model whose answers the test chooses.
struct StubModel {
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  /// Given the bound inputs, which are stacked if it is `batchable`.
  std::function<std::vector<Tensor>(std::span<const Tensor>)> compute;
  bool batchable = false;
  /// May block, count or throw. `request` is null while compiling.
  std::function<void(Stage, const Request* request)> hook;
  /// A device whose tensors `compute` takes.
  MemorySpace input_space;
};

/// Its engine is "stub", and each started request runs on a thread of its own.
Model stub_model(StubModel stub, ModelOptions options = {});

}
