#include "core/device_backend.hpp"

#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry {

void DeviceExecutable::run(Call& /*call*/) const { invariant(false); }

void move_to_target(Plan& plan, const Target& target) {
  for (PlannedIsland& island : plan.islands)
    if (!island.model && DeviceBackend::of(find_backend(island.backend))) island.target = target;
}

}  // namespace skerry
