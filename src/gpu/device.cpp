#include "gpu/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "core/machine.hpp"
#include "skerry/devices.hpp"

namespace skerry::gpu {
namespace {

/// Tables are many and small, and so share one size.
constexpr std::size_t min_bytes = 4096;

/// Some drivers must not be started by two threads at once.
std::mutex discovery_mutex;

std::vector<DiscoveredDevice> find_devices(Target::Api api) {
  return api == Target::Api::cuda ? find_cuda_devices() : find_opencl_devices();
}

}  // namespace

Device& Device::open(const Target& target) {
  // Never destroyed, since a user's static objects may hold pipelines until the very end.
  static auto& opened = *new std::map<std::string, Device>;
  const std::scoped_lock lock(discovery_mutex);
  if (const auto known = opened.find(target.name()); known != opened.end()) return known->second;
  try {
    const std::vector<DiscoveredDevice> found = find_devices(target.api);
    if (target.device >= std::ssize(found))
      fail("the last device is {}; `skerry devices` lists them", Target{target.api, int(found.size()) - 1}.name());
    return opened.try_emplace(target.name(), found[target.device].open()).first->second;
  } catch (const Error& error) {
    refuse("the target {} is not available: {}", target.name(), error.what());
  }
}

Device::Device(std::unique_ptr<Driver> driver)
    : driver_(std::move(driver)),
      pool_([this](std::size_t bytes) { return static_cast<std::byte*>(driver_->allocate(bytes)); },
            [this](std::byte* memory) { driver_->free(memory); }) {}

Owner Device::allocate(std::size_t bytes) { return pool_.take(std::max(bytes, min_bytes)); }

Owner Device::upload(const HostRows& from) {
  Owner memory = allocate(from.bytes());
  if (from.bytes() > 0) driver_->upload(from, const_cast<void*>(memory.get()));
  bytes_up_ += static_cast<std::int64_t>(from.bytes());
  return memory;
}

void Device::download(const Owner& from, const HostRows& to) {
  driver_->download(const_cast<void*>(from.get()), to);
  bytes_down_ += static_cast<std::int64_t>(to.bytes());
}

}  // namespace skerry::gpu

namespace skerry {

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all{{"cpu", std::string(std::ranges::find(machines(), true, &Machine::runs_here)->name),
                               std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE)}};
  const std::scoped_lock lock(gpu::discovery_mutex);
  for (const Target::Api api : {Target::Api::opencl, Target::Api::cuda}) {
    try {
      int number = 0;
      for (const gpu::DiscoveredDevice& found : gpu::find_devices(api))
        all.push_back({Target{api, number++}.name(), found.name, static_cast<std::int64_t>(found.memory)});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `check_target` tells why there is none.
    }
  }
  return all;
}

void check_target(const std::string& target) {
  if (const Target parsed = Target::parse(target); parsed.is_device()) gpu::Device::open(parsed);
}

}  // namespace skerry
