#pragma once

#include <functional>
#include <memory>

#include "runtime/workers.hpp"

namespace skerry {

/// Calls `halt` with a deadline if `owner` still lives when the main thread calls `exit`, or leaves `main`. Otherwise
/// the threads of a stream or a job would go on using static objects, Skerry's and the engines', while those are
/// destroyed.
void halt_at_exit(std::weak_ptr<void> owner, std::function<void(Clock::time_point)> halt);

}
