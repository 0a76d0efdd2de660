#include "runtime/loaded_plan.hpp"

#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

std::unique_ptr<Executable> load(const Step& step) {
  const Backend& backend = find_backend(step.backend);
  if (step.target.is_device()) return DeviceBackend::of(backend)->load_on(step.target, step.island, step.code);
  return backend.load(step.island, step.code);
}

}

LoadedPlan::LoadedPlan(Plan plan, std::vector<std::shared_ptr<RequestPool>> pools)
    : plan_(std::move(plan)), pools_(std::move(pools)) {
  for (const Step& step : plan_.steps) {
    has_models_ |= step.model != nullptr;
    try {
      executables_.push_back(step.model ? nullptr : load(step));
      if (!step.model && !executables_.back()) fail("the backend '{}' loaded nothing", step.backend);
    } catch (...) {
      rethrow_within(step.title());
    }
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
  home->idle_.emplace_back(workspace);
}

}
