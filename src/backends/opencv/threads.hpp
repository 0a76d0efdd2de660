#pragma once

#include <functional>

namespace skerry::opencv {

/// Runs `kernel` so that OpenCV's parallel loops in it use no more threads than the caller's oneTBB arena has.
void within_thread_budget(const std::function<void()>& kernel);

}  // namespace skerry::opencv
