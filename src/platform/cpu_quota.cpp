#include "platform/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>
#include <vector>

namespace skerry {
namespace {

namespace fs = std::filesystem;

constexpr int unlimited = std::numeric_limits<int>::max();

bool lists_cpu(const std::string& controllers) { return ("," + controllers + ",").find(",cpu,") != std::string::npos; }

/// The process's group, from lines such as "4:cpu,cpuacct:/docker/ab12" (v1) or "0::/user.slice" (v2).
std::optional<fs::path> own_group(const std::string& root, bool v2) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, group))
    if (v2 ? id == "0" : lists_cpu(controllers)) return group;
  return std::nullopt;
}

/// Without a limit, v1 has a quota of -1 and v2 one of "max".
int quota_in(const fs::path& folder, bool v2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (v2) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return unlimited;
  return static_cast<int>(std::min<std::int64_t>(((quota - 1) / period) + 1, unlimited));
}

/// For a line of mountinfo: "ID PARENT DEVICE TOP MOUNT_POINT OPTIONS... - TYPE SOURCE CONTROLLERS". TOP is the group
/// that the mount point shows, which in a container is often the container's own.
int quota_under_mount(const std::string& root, const std::string& line) {
  std::istringstream stream(line);
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  constexpr std::size_t fewest_words = 10;
  if (words.size() < fewest_words) return unlimited;
  const std::string& type = words[words.size() - 3];
  const bool v2 = type == "cgroup2";
  if (!v2 && (type != "cgroup" || !lists_cpu(words.back()))) return unlimited;
  const std::optional<fs::path> group = own_group(root, v2);
  if (!group) return unlimited;

  // The limits of the groups above the process's own apply too.
  fs::path folder = root + words[4];
  int least = quota_in(folder, v2);
  for (const fs::path& name : group->lexically_relative(words[3])) {
    if (name == "..") return unlimited;
    folder /= name;
    least = std::min(least, quota_in(folder, v2));
  }
  return least;
}

}  // namespace

std::optional<int> read_cpu_quota(const std::string& root) {
  int least = unlimited;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) least = std::min(least, quota_under_mount(root, line));
  return least == unlimited ? std::nullopt : std::optional(least);
}

int within_cpu_quota(int cores) {
  static const int quota = read_cpu_quota("").value_or(unlimited);
  return std::min(cores, quota);
}

}  // namespace skerry
