#include "skerry/devices.hpp"

#include <fmt/core.h>

#include "commands.hpp"
#include "console.hpp"

namespace skerry::cli {

int devices() {
  for (const DeviceInfo& device : skerry::devices())
    print(fmt::format("{:<10}{}, {:.1f} GiB\n", device.target, device.name,
                      static_cast<double>(device.memory) / (1 << 30)));
  for (const char* target : {"opencl", "cuda"}) {
    try {
      check_target(target);
    } catch (const UsageError& error) {
      tell(error.what());
    }
  }
  return 0;
}

}  // namespace skerry::cli
