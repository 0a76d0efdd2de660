#include "kit/runner.hpp"

#include "core/copies.hpp"
#include "core/device_backend.hpp"

namespace skerry::kit {
namespace {

std::vector<InputSpec> specs_of(const Plan& plan) {
  std::vector<InputSpec> specs;
  specs.reserve(plan.inputs.size());
  for (const int slot : plan.inputs) specs.push_back({.name = std::to_string(specs.size()), .used = slot >= 0});
  return specs;
}

PlanSource source_of(Plan plan, const Target& target, bool device_outputs) {
  move_to_target(plan, target);
  insert_copies(plan, device_outputs);
  return {[plan](std::span<const Type> /*inputs*/) { return plan; }, [](Plan& /*plan*/) {}};
}

}  // namespace

Runner::Runner(const Plan& stored, const Target& target, bool device_outputs)
    : runtime_(specs_of(stored), std::make_shared<Signature>(Signature{stored.output_names}), {}, frames_in_flight,
               source_of(stored, target, device_outputs)) {}

}  // namespace skerry::kit
