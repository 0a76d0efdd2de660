#pragma once

#include <optional>
#include <string>

namespace skerry {

/// The CPU time that the process's cgroups allow it, in cores and rounded up, as set by `docker run --cpus`. It reads
/// cgroup v1 and v2, through the `proc` and `sys` under `root`. Nothing if there is no limit.
std::optional<int> read_cpu_quota(const std::string& root);

/// `cores`, or this process's quota if that is less. The quota is read once.
int within_cpu_quota(int cores);

}  // namespace skerry
