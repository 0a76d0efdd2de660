#include "core/machine.hpp"

#include <array>

#include "platform/processor.hpp"

namespace skerry {

std::span<const Machine> machines() {
  static const std::array<Machine, 4> all{{{"x86-64", "x86-64-v4", own_x86_level() >= 4},
                                           {"x86-64", "x86-64-v3", own_x86_level() >= 3},
                                           {"x86-64", "x86-64", own_x86_level() >= 1},
                                           {"arm64", "arm64", own_arch() == "arm64"}}};
  return all;
}

}  // namespace skerry
