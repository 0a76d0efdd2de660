#include "runtime/loaded_plan.hpp"

#include "core/backends.hpp"
#include "core/device_backend.hpp"
#include "core/device_memory.hpp"
#include "core/fail.hpp"
#include "runtime/insist.hpp"
#include "skerry/stream.hpp"

namespace skerry {
namespace {

std::unique_ptr<Executable> load(const PlannedIsland& island) {
  const Backend& backend = find_backend(island.backend);
  if (island.target.is_device()) return DeviceBackend::of(backend)->load_on(island.target, island.body, island.code);
  return backend.load(island.body, island.code);
}

}

std::optional<PixelFormat> other_format(const Plan& plan, std::size_t input, const Type& given) {
  if (plan.inputs[input] < 0 || given.kind() != Kind::image || given.is_list()) return std::nullopt;
  const Type& taken = plan.slots[plan.inputs[input]].type;
  return taken.kind() == Kind::image && taken.format() != given.format() ? std::optional(taken.format()) : std::nullopt;
}

LoadedPlan::LoadedPlan(Plan plan, std::vector<std::shared_ptr<RequestPool>> pools, Signature signature,
                       ConvertFrame convert)
    : plan_(std::move(plan)), pools_(std::move(pools)), convert_(convert) {
  for (const int slot : plan_.outputs) signature.types.push_back(plan_.slots[slot].type);
  signature_ = std::make_shared<Signature>(std::move(signature));
  for (Slot& slot : plan_.slots) slot.constant = slot.constant.to(slot.space);
  for (const PlannedIsland& island : plan_.islands) {
    has_models_ |= island.model != nullptr;
    has_cycles_ |= island.is(Form::state_read);
    try {
      executables_.push_back(island.model ? nullptr : load(island));
      if (!island.model && !executables_.back()) fail("the backend '{}' loaded nothing", island.backend);
    } catch (...) {
      island.rethrow();
    }
  }
}

bool LoadedPlan::lies_elsewhere(const Data& input) const {
  return lies_in(input, [&](MemorySpace space) { return space.is_device() && space != plan_.target; });
}

bool LoadedPlan::converts(std::span<const Data> inputs) const {
  return convert_ != nullptr || std::ranges::any_of(inputs, [&](const Data& input) { return lies_elsewhere(input); });
}

void LoadedPlan::convert(std::span<Data> inputs) const {
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Data& input = inputs[index];
    if (lies_elsewhere(input)) input = input.to({});
    if (convert_ == nullptr || input.kind() != Kind::image) continue;
    if (const std::optional<PixelFormat> format = other_format(plan_, index, input.type()))
      input = convert_(input.image().to({}), *format);
  }
}

LoadedPlan::Lease LoadedPlan::workspace() const {
  std::unique_ptr<Workspace> workspace;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    workspace = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!workspace) workspace = std::make_unique<Workspace>(plan_);
  return {workspace.release(), {this}};
}

void LoadedPlan::Recycle::operator()(Workspace* workspace) const {
  workspace->end();
  const std::scoped_lock lock(home->mutex_);
  insist([&] { home->idle_.emplace_back(workspace); });
}

}
