// The processors that code is generated for, and what stored code depends on.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "skerry/backend.hpp"

namespace skerry {

/// A kind of processor that code can be generated for, ahead of time.
struct Machine {
  std::string_view arch;
  /// For x86-64, a level of its psABI: v3 has AVX2, and v4 AVX-512.
  std::string_view name;
  bool runs_here = false;
};

/// The best first.
std::span<const Machine> machines();

/// The version of all that stored plans rely on: how kernels are called, the tables and arguments that they are given,
/// the symbols of Halide's runtime that they use, and what lowered ops mean. Raise it when any of these is added to, so
/// that earlier releases refuse the new bundles.
inline constexpr int plan_version = 4;
/// Raise this too when any of those changes its meaning. Bundles with older plans are compiled again from their graphs.
inline constexpr int oldest_plan_version = 1;

/// A backend that generates machine code, which is worth keeping and can be made for other machines.
class CodeGenerator : public Backend {
 public:
  /// All that `compile` depends on besides the island and the build of Skerry, such as the target and the device.
  /// Empty if that cannot be told, and the code is then not cached.
  virtual std::string cache_key(const Island& island) const = 0;
  virtual Bytes compile_for(const Island& island, const Machine& machine) const = 0;
};

}  // namespace skerry
