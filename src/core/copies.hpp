// The steps of a plan that move data between the host and its device.
#pragma once

#include "core/plan.hpp"

namespace skerry {

/// Gives each slot its memory space, and adds an `upload` or a `download` before the first reader that needs it in the
/// other. For frame -> [to_tensor] -> model, with [] on the device, that is frame -> upload -> [to_tensor] -> model if
/// the engine reads device memory, and one download more if not.
///
/// It comes last, and bundles store the plan before it, since the engines and the options of a later run decide too.
void insert_copies(Plan& plan, bool device_outputs);

/// Whether the slot is read by an upload, and whether it is downloaded from where the device wrote it.
bool is_uploaded(const Plan& plan, const Slot& slot);
bool is_downloaded(const Plan& plan, const Slot& slot);

}  // namespace skerry
