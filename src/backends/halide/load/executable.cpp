#include "backends/halide/load/executable.hpp"

#include <algorithm>

#include "backends/halide/load/kernels.hpp"
#include "backends/halide/load/sweep.hpp"
#include "core/kernel_table.hpp"

namespace skerry::halide {
namespace {

class LoadedProgram final : public Executable {
 public:
  LoadedProgram(Passes passes, CallKernel kernels) : passes_(std::move(passes)), kernels_(std::move(kernels)) {}
  void run(Call& call) const override { passes_.run(call, kernels_); }

 private:
  Passes passes_;
  CallKernel kernels_;
};

}  // namespace

Passes::Passes(const Island& island, std::vector<Pass> passes) : island_(island), passes_(std::move(passes)) {
  for (const Pass& pass : passes_)
    for (const KernelArgument& argument : pass.arguments)
      if (argument.role >= KernelArgument::Role::strip && !std::ranges::count(island.outputs, argument.value) &&
          !std::ranges::count(between_passes_, argument.value))
        between_passes_.push_back(argument.value);
}

void Passes::run(Call& call, const CallKernel& kernels) const {
  Scratch scratch;
  const std::span<const Data*> values = scratch.make<const Data*>(call.types.size());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) values[i] = &call.inputs[i];
  for (std::size_t i = 0; i < call.outputs.size(); ++i) values[island_.outputs[i]] = &call.outputs[i];
  std::vector<Data> held;
  held.reserve(between_passes_.size());
  for (const int value : between_passes_) values[value] = &held.emplace_back(allocate_output(call.types[value]));

  for (std::size_t pass = 0; pass < passes_.size(); ++pass)
    sweep(passes_[pass], {island_, call, values, scratch}, [&kernels, pass](void** all) { kernels(pass, all); });
}

std::unique_ptr<Executable> load_program(const Island& island, const Bytes& code) {
  Program program = program_from(code);
  const auto kernels = std::make_shared<const Kernels>(program);
  return load_passes(island, std::move(program.passes),
                     [kernels](std::size_t pass, void** arguments) { kernels->call(pass, arguments); });
}

std::unique_ptr<Executable> load_passes(const Island& island, std::vector<Pass> passes, CallKernel kernels) {
  return std::make_unique<LoadedProgram>(Passes(island, std::move(passes)), std::move(kernels));
}

}  // namespace skerry::halide
