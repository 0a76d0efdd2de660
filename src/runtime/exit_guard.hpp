#pragma once

#include <memory>

#include "runtime/scheduler.hpp"

namespace skerry {

/// Halts the scheduler if it still runs when the main thread calls `exit`, or leaves `main`. Otherwise its threads
/// would go on using static objects, Skerry's and the engines', while those are destroyed.
void halt_at_exit(const std::shared_ptr<Scheduler>& scheduler);

}
