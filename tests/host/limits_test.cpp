// The limits that a container sets: on memory, and on CPU time.

#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "core/pool.hpp"
#include "platform/cpu_quota.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

/// A pool over this many bytes of memory.
class SmallMemory : public testing::Test {
 protected:
  static constexpr std::size_t room = 4096;

  std::size_t used() const {
    std::size_t bytes = 0;
    for (const auto& [address, block] : blocks) bytes += block.size();
    return bytes;
  }

  std::map<std::byte*, std::vector<std::byte>> blocks;
  Pool pool{[this](std::size_t bytes) {
              if (used() + bytes > room) throw std::bad_alloc();
              std::vector<std::byte> block(bytes);
              std::byte* address = block.data();
              blocks.emplace(address, std::move(block));
              return address;
            },
            [this](std::byte* address) { blocks.erase(address); }};
};

TEST_F(SmallMemory, APoolFreesIdleBuffersToMakeRoom) {
  const auto held = pool.take(1024);
  pool.take(2048);
  EXPECT_EQ(used(), 1024 + 2048);
  const auto larger = pool.take(3072);
  EXPECT_EQ(used(), 1024 + 3072);
  EXPECT_TRUE(blocks.contains(held.get()));
}

TEST_F(SmallMemory, APoolThatStillCannotAllocateThrowsAndGoesOn) {
  pool.take(2048);
  EXPECT_THROW(pool.take(2 * room), std::bad_alloc);
  EXPECT_EQ(used(), 0);
  const std::byte* first = pool.take(room).get();
  EXPECT_EQ(pool.take(room).get(), first);
  EXPECT_EQ(pool.misses(), 2);
}

std::optional<int> quota_with(const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root / name).parent_path());
    root.write(name, text + "\n");
  }
  return read_cpu_quota(root / "");
}

/// In a container, whose mount shows its own group.
std::optional<int> v1_quota(const std::string& microseconds) {
  return quota_with({{"proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/ab12\n0::/"},
                     {"proc/self/mountinfo",
                      "30 20 0:5 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                      "31 20 0:6 /docker/ab12 /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct"},
                     {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", microseconds},
                     {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}});
}

std::optional<int> v2_quota(const std::string& parent, const std::string& own) {
  return quota_with({{"proc/self/cgroup", "0::/pods/web"},
                     {"proc/self/mountinfo", "30 20 0:5 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw,nsdelegate"},
                     {"sys/fs/cgroup/pods/cpu.max", parent},
                     {"sys/fs/cgroup/pods/web/cpu.max", own},
                     {"sys/fs/cgroup/pods/other/cpu.max", "1000 100000"}});
}

TEST(CpuQuota, IsRoundedUpToWholeCores) {
  EXPECT_EQ(v1_quota("50000"), 1);
  EXPECT_EQ(v1_quota("200000"), 2);
  EXPECT_EQ(v1_quota("250000"), 3);
  EXPECT_EQ(v2_quota("max 100000", "50000 100000"), 1);
}

TEST(CpuQuota, IsTheLeastOfTheGroupAndThoseAboveIt) {
  EXPECT_EQ(v2_quota("300000 100000", "max 100000"), 3);
  EXPECT_EQ(v2_quota("300000 100000", "100000 50000"), 2);
}

TEST(CpuQuota, IsNothingWithoutALimit) {
  EXPECT_EQ(v1_quota("-1"), std::nullopt);
  EXPECT_EQ(v2_quota("max 100000", "100 0"), std::nullopt);
  EXPECT_EQ(quota_with({}), std::nullopt);
}

}  // namespace
}  // namespace skerry::test
