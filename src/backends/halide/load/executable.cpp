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
  void run(Call& call) const override { sweeps_.run(call, kernels_); }

 private:
  SweepSequence sweeps_;
  CallKernel kernels_;
};

}  // namespace

SweepSequence::SweepSequence(const Island& island, std::vector<Sweep> sweeps)
    : island_(island), sweeps_(std::move(sweeps)), table_makers_(island.inputs.size()) {
  for (const Island::Node& node : island.nodes) table_makers_.push_back(&find_tables(*node.operation.op));
  for (const Sweep& sweep : sweeps_)
    for (const KernelArgument& argument : sweep.arguments)
      if (argument.role >= KernelArgument::Role::strip && !std::ranges::count(island.outputs, argument.value) &&
          !std::ranges::count(between_sweeps_, argument.value))
        between_sweeps_.push_back(argument.value);
}

void SweepSequence::run(Call& call, const CallKernel& kernels) const {
  Scratch scratch;
  const std::span<const Data*> values = scratch.make<const Data*>(call.types.size());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) values[i] = &call.inputs[i];
  for (std::size_t i = 0; i < call.outputs.size(); ++i) values[island_.outputs[i]] = &call.outputs[i];
  std::vector<Data> held;
  held.reserve(between_sweeps_.size());
  for (const int value : between_sweeps_) values[value] = &held.emplace_back(allocate_output(call.types[value]));

  for (std::size_t sweep = 0; sweep < sweeps_.size(); ++sweep)
    run_in_strips(sweeps_[sweep], {island_, call, values, table_makers_, scratch},
                  [&kernels, sweep](void** all) { kernels(sweep, all); });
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
