#include "runtime/deferred_images.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "runtime/frame_run.hpp"

namespace skerry {
namespace {

void mark_writer(const Plan& plan, int slot, std::vector<bool>& islands) {
  if (const int writer = plan.slots[slot].writer; writer >= 0) islands[writer] = true;
}

void mark_upstream(const Plan& plan, std::vector<bool>& islands) {
  for (std::size_t island = islands.size(); island-- > 0;)
    if (islands[island])
      for (const int slot : plan.islands[island].inputs) mark_writer(plan, slot, islands);
}

}

Deferral::Deferral(std::shared_ptr<const LoadedPlan> whole, std::span<const std::string> eager_images)
    : plan(std::move(whole)) {
  const Plan& all = plan->plan();
  const Signature& given = *plan->signature();
  for (const PlannedIsland& island : all.islands) eager.push_back(!island.state.empty());
  Signature held;
  std::set<int> kept;
  for (std::size_t place = 0; place < given.names.size(); ++place) {
    const std::string& name = given.names[place];
    kept.insert(all.outputs[place]);
    if (std::ranges::count(held.names, name) > 0) continue;
    if (given.types[place].kind() == Kind::image && std::ranges::count(eager_images, name) == 0) continue;
    mark_writer(all, all.outputs[place], eager);
    outputs.push_back(place);
    held.names.push_back(name);
    held.values.push_back(given.values[place]);
    held.types.push_back(given.types[place]);
  }
  signature = std::make_shared<Signature>(std::move(held));
  mark_upstream(all, eager);
  for (std::size_t island = 0; island < eager.size(); ++island)
    if (!eager[island]) kept.insert(all.islands[island].inputs.begin(), all.islands[island].inputs.end());
  for (const int slot : kept)
    if (const int writer = all.slots[slot].writer; writer >= 0 && eager[writer]) kept_slots.push_back(slot);
}

DeferredImages::DeferredImages(std::shared_ptr<Runtime> runtime, std::shared_ptr<const Deferral> deferral,
                               const Workspace& workspace, std::vector<Data> inputs, std::size_t leader)
    : runtime_(std::move(runtime)),
      deferral_(std::move(deferral)),
      stamp_(workspace.stamp()),
      substitute_(workspace.substitute()),
      inputs_(std::move(inputs)),
      leader_(leader) {
  kept_.reserve(deferral_->kept_slots.size());
  for (const int slot : deferral_->kept_slots) kept_.push_back(workspace.slot(slot));
}

const Data& DeferredImages::pixels_of(std::size_t input) const {
  const int slot = deferral_->plan->plan().inputs[input];
  return !substitute_.data.empty() && slot == substitute_.slot ? substitute_.data : inputs_[input];
}

std::optional<std::size_t> DeferredImages::frame_input() const {
  if (leader_ < inputs_.size() && inputs_[leader_].empty()) return std::nullopt;
  if (leader_ < inputs_.size() && inputs_[leader_].kind() == Kind::image) return leader_;
  const auto first = std::ranges::find(inputs_, Kind::image, &Data::kind);
  return first == inputs_.end() ? std::nullopt : std::optional<std::size_t>(first - inputs_.begin());
}

std::size_t DeferredImages::bytes() const {
  std::size_t bytes = 0;
  for (const std::vector<Data>* values : {&inputs_, &kept_})
    for (const Data& value : *values) bytes += bytes_in(value);
  return bytes;
}

Data DeferredImages::compute(std::size_t output, const std::function<void(const Activity&)>& observer) const {
  const Plan& plan = deferral_->plan->plan();
  std::vector<bool> needed(plan.islands.size());
  mark_writer(plan, plan.outputs[output], needed);
  mark_upstream(plan, needed);
  for (std::size_t island = 0; island < needed.size(); ++island)
    if (deferral_->eager[island]) needed[island] = false;

  FrameOptions options{.stamp = stamp_, .only = true, .islands = &needed, .goes_first = true};
  options.observer = [&](const PlannedIsland& island, Clock::time_point start, Clock::duration length) {
    observer({island.name, island.backend, 0, stamp_.frame, start, length});
  };
  const auto run = std::make_shared<FrameRun>(runtime_->workers(), deferral_->plan, std::make_shared<FeedState>(),
                                              inputs_, std::move(options));
  Workspace& workspace = run->workspace();
  workspace.restamp(stamp_);
  workspace.substitute(substitute_);
  for (std::size_t index = 0; index < kept_.size(); ++index)
    workspace.slot(deferral_->kept_slots[index]) = kept_[index];
  Data value;
  try {
    run->run_to_end([&](const Workspace& done) { value = done.output(output); });
  } catch (const Error&) {
    std::rethrow_exception(runtime_->located(std::current_exception()));
  }
  return value;
}

}
