// Which slots of a plan are uploaded to a device, or downloaded from it.
#pragma once

#include "core/plan.hpp"

// Which slots cross between the host and the plan's device. The runtime and `explain` both ask here.

namespace skerry {

bool is_read_on_device(const Plan& plan, const Slot& slot);

/// The device reads it from the host. An image goes up once a frame or, if it is a constant, once.
bool is_uploaded(const Plan& plan, const Slot& slot);

/// The device makes it, and the host needs it. Tensors always come back: they are a model's input, or a few numbers.
bool is_downloaded(const Plan& plan, const Slot& slot);

}  // namespace skerry
