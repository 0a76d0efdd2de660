#include "core/device_backend.hpp"

#include "core/backends.hpp"

namespace skerry {

bool stays_on_device(const Type& output) { return output.kind() == Kind::image || output.shape().size() >= 3; }

void move_to_target(Plan& plan, const Target& target) {
  plan.target = target;
  for (PlannedIsland& island : plan.islands)
    if (!island.model && DeviceBackend::of(find_backend(island.backend))) island.target = target;
}

}  // namespace skerry
