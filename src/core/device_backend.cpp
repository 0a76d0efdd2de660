#include "core/device_backend.hpp"

#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry {

void DeviceExecutable::run(Call& /*call*/) const { invariant(false); }

void move_to_target(Plan& plan, const Target& target) {
  for (Step& step : plan.steps)
    if (!step.model && DeviceBackend::of(find_backend(step.backend))) step.target = target;
}

}  // namespace skerry
