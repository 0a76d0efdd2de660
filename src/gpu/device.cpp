#include "gpu/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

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

const bool provided = DeviceMemory::provide([](MemorySpace space) -> DeviceMemory& { return Device::open(space); });

}  // namespace

Device& Device::open(const Target& target) {
  // Never destroyed, since a user's static objects may hold pipelines until the very end.
  static auto& opened = *new std::map<std::pair<Target::Api, int>, Device>;
  const std::pair key{target.api, target.device};
  const std::scoped_lock lock(discovery_mutex);
  if (const auto known = opened.find(key); known != opened.end()) return known->second;
  try {
    const std::vector<DiscoveredDevice> found = find_devices(target.api);
    if (target.device >= std::ssize(found))
      fail("the last device is {}; `skerry devices` lists them", Target{target.api, int(found.size()) - 1}.name());
    return opened.try_emplace(key, found[target.device].open()).first->second;
  } catch (const Error& error) {
    refuse("the target {} is not available: {}", target.name(), error.what());
  }
}

Device::Device(std::unique_ptr<Driver> driver)
    : driver_(std::move(driver)),
      pool_([this](std::size_t bytes) { return driver_->allocate(bytes); },
            [this](std::byte* memory) { driver_->free(memory); }) {}

std::shared_ptr<std::byte> Device::allocate(std::size_t bytes) { return pool_.take(std::max(bytes, min_bytes)); }

void Device::copy(const RowCopy& rows) {
  Queue queue(*this);
  queue.copy(rows);
  queue.finish();
  if (!rows.from.on_device) bytes_up_ += static_cast<std::int64_t>(rows.bytes());
  if (!rows.to.on_device) bytes_down_ += static_cast<std::int64_t>(rows.bytes());
}

Queue::Queue(Device& device) : device_(device) {
  const std::scoped_lock lock(device_.mutex_);
  if (device_.idle_.empty()) {
    device_.idle_.reserve(device_.streams_ + 1);
    stream_ = device_.driver_->make_stream();
    ++device_.streams_;
  } else {
    stream_ = std::move(device_.idle_.back());
    device_.idle_.pop_back();
  }
}

Queue::~Queue() {
  try {
    finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first error is on its way to the user.
  }
  const std::scoped_lock lock(device_.mutex_);
  device_.idle_.push_back(std::move(stream_));
}

std::byte* Queue::allocate(std::size_t bytes) { return held_.emplace_back(device_.allocate(bytes)).get(); }

std::byte* Queue::upload(std::span<const std::byte> bytes) {
  std::byte* memory = allocate(bytes.size());
  copy({.from = {.address = const_cast<std::byte*>(bytes.data())},
        .to = {.address = memory, .on_device = true},
        .row_bytes = bytes.size()});
  return memory;
}

void Queue::copy(const RowCopy& rows) {
  busy_ = true;
  stream_->copy(rows);
}

void Queue::launch(Module& module, std::span<const Launch* const> runs) {
  busy_ = true;
  device_.launches_ += module.launch(*stream_, runs, [&](std::span<const std::byte> bytes) { return upload(bytes); });
}

void Queue::finish() {
  if (std::exchange(busy_, false)) stream_->finish();
  held_.clear();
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
