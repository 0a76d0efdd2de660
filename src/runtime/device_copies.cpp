#include "runtime/device_copies.hpp"

#include <algorithm>

#include "core/transfers.hpp"

namespace skerry {

DeviceCopies::DeviceCopies(const Plan& plan)
    : plan_(plan),
      copies_(std::ranges::any_of(plan.islands, &Target::is_device, &PlannedIsland::target) ? plan.slots.size() : 0) {}

void DeviceCopies::run(const PlannedIsland& island, std::size_t entry, const DeviceExecutable& executable, Call& call) {
  std::vector<DeviceExecutable::Planes> inputs(island.inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (call.inputs[index].kind() != Kind::image) continue;
    Copy& copy = copies_[island.inputs[index]];
    const std::scoped_lock lock(copy.mutex);
    DeviceExecutable::Planes& planes = copy.by_entry[island.mapped[index] ? entry : 0];
    if (planes.empty()) planes = executable.upload(call.inputs[index].image());
    inputs[index] = planes;
  }
  std::vector<DeviceExecutable::Planes> outputs = executable.start(call, std::move(inputs));
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (call.outputs[index].kind() != Kind::image) continue;
    const Slot& slot = plan_.slots[island.outputs[index]];
    if (is_downloaded(plan_, slot)) executable.download(outputs[index], call.outputs[index].image());
    // No reader starts before this island has ended.
    if (is_read_on_device(plan_, slot)) copies_[island.outputs[index]].by_entry[entry] = std::move(outputs[index]);
  }
}

void DeviceCopies::release(int slot) {
  if (!copies_.empty() && plan_.slots[slot].constant.empty()) copies_[slot].by_entry.clear();
}

void DeviceCopies::release_all() {
  for (int slot = 0; slot < std::ssize(copies_); ++slot) release(slot);
}

}  // namespace skerry
