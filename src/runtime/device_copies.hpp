#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "core/device_backend.hpp"

namespace skerry {

/// The images of one frame as the device has them. A slot that is not downloaded has its sizes on the host, and its
/// pixels only here.
class DeviceCopies {
 public:
  explicit DeviceCopies(const Plan& plan);

  /// Runs an island for one entry of its lists, with the uploads before it and the downloads after it.
  void run(const PlannedIsland& island, std::size_t entry, const DeviceExecutable& executable, Call& call);
  /// Lets go of a slot that has no readers left, or of all. Constants stay.
  void release(int slot);
  void release_all();

 private:
  struct Copy {
    std::mutex mutex;
    std::map<std::size_t, DeviceExecutable::Planes> by_entry;
  };

  const Plan& plan_;
  /// Empty if the plan uses no device.
  std::vector<Copy> copies_;
};

}  // namespace skerry
