#include "backends/halide/load/executable.hpp"

#include <algorithm>

#include "backends/halide/load/kernels.hpp"
#include "backends/halide/load/strips.hpp"
#include "core/kernel_table.hpp"

namespace skerry::halide {
namespace {

class FusedIsland final : public Executable {
 public:
  FusedIsland(SweepSequence sweeps, CallKernel kernels) : sweeps_(std::move(sweeps)), kernels_(std::move(kernels)) {}
  void run(Call& call) const override {
    sweeps_.run(call, kernels_, [](const Type& type) { return allocate_output(type); });
  }

 private:
  SweepSequence sweeps_;
  CallKernel kernels_;
};

}  // namespace

SweepSequence::SweepSequence(const Island& island, std::vector<Sweep> sweeps)
    : island_(island), sweeps_(std::move(sweeps)), table_makers_(island.inputs.size()) {
  for (const Island::Node& node : island.nodes) table_makers_.push_back(&find_tables(*node.operation.op));
  for (std::size_t sweep = 0; sweep < sweeps_.size(); ++sweep) {
    for (const auto& [role, value, index] : sweeps_[sweep].arguments) {
      if (const auto known = std::ranges::find(temporaries_, value, &Temporary::value); known != temporaries_.end())
        known->last_sweep = sweep;
      else if (role >= KernelArgument::Role::strip && !std::ranges::count(island.outputs, value))
        temporaries_.push_back({value, sweep, sweep});
    }
  }
}

void SweepSequence::run(Call& call, const CallKernel& kernels, const Allocate& allocate) const {
  Scratch scratch;
  const std::span<const Data*> values = scratch.make<const Data*>(call.types.size());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) values[i] = &call.inputs[i];
  for (std::size_t i = 0; i < call.outputs.size(); ++i) values[island_.outputs[i]] = &call.outputs[i];
  // Each goes back to the pool after its last reader, so that the next finds that memory still in the cache.
  std::vector<Data> held(temporaries_.size());
  for (std::size_t sweep = 0; sweep < sweeps_.size(); ++sweep) {
    for (std::size_t i = 0; i < held.size(); ++i) {
      const auto& [value, first_sweep, last_sweep] = temporaries_[i];
      if (last_sweep + 1 == sweep) held[i] = {};
      values[value] = &held[i];
    }
    for (std::size_t i = 0; i < held.size(); ++i)
      if (temporaries_[i].first_sweep == sweep) held[i] = allocate(call.types[temporaries_[i].value]);
    run_in_strips(sweeps_[sweep], {island_, call, values, table_makers_, scratch},
                  [&kernels, sweep](void** all) { kernels(sweep, all); });
  }
}

std::unique_ptr<Executable> load_island(const Island& island, const Bytes& code) {
  IslandCode compiled = island_code_from(code);
  const auto kernels = std::make_shared<const Kernels>(compiled);
  return load_sweeps(island, std::move(compiled.sweeps),
                     [kernels](std::size_t sweep, void** arguments) { kernels->call(sweep, arguments); });
}

std::unique_ptr<Executable> load_sweeps(const Island& island, std::vector<Sweep> sweeps, CallKernel kernels) {
  return std::make_unique<FusedIsland>(SweepSequence(island, std::move(sweeps)), std::move(kernels));
}

}  // namespace skerry::halide
