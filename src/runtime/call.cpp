// One call of a pipeline, outside any stream, with outputs that may lie in the caller's memory.
#include <algorithm>

#include "core/device_memory.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "runtime/frame_run.hpp"
#include "runtime/runtime.hpp"

namespace skerry {
namespace {

bool is_buffer(const Data& data) { return data.kind() == Kind::image || data.kind() == Kind::tensor; }

/// The addresses from a buffer's first byte to just past its last.
std::pair<std::byte*, std::byte*> extent(const Data& data) {
  if (data.kind() == Kind::tensor) return extent_of(data.tensor());
  std::pair range = extent_of(data.image().tensor());
  for (int plane = 1; plane < data.image().format().planes(); ++plane) {
    const auto [first, last] = extent_of(data.image().tensor(plane));
    range = {std::min(range.first, first, std::less()), std::max(range.second, last, std::less())};
  }
  return range;
}

/// Kernels cannot work in place, so outputs in an input's memory are computed elsewhere and copied at the end.
bool writes_over_inputs(std::span<const Data> inputs, std::span<const Data> outputs) {
  for (const Data& output : outputs) {
    if (!is_buffer(output)) continue;
    const auto [first, last] = extent(output);
    for (const Data& input : inputs)
      if (is_buffer(input))
        if (const auto range = extent(input); std::less()(range.first, last) && std::less()(first, range.second))
          return true;
  }
  return false;
}

void copy_buffer(const Data& from, const Data& to) {
  if (from.type() != to.type())
    refuse("it is {}, and the memory given for it is {}; ask output_types, or pass empty data", to_string(from.type()),
           to_string(to.type()));
  const auto copy = [](const Tensor& source, const Tensor& target) {
    if (source.address() != target.address() || source.strides() != target.strides()) source.copy_to(target);
  };
  if (from.kind() == Kind::tensor) return copy(from.tensor(), to.tensor());
  for (int plane = 0; plane < from.image().format().planes(); ++plane)
    copy(from.image().tensor(plane), to.image().tensor(plane));
}

/// `overwritten` are the inputs, if an output lies in their memory.
void deliver(const Plan& plan, const Workspace& workspace, std::span<Data> outputs, std::span<const Data> overwritten) {
  const bool in_place = !overwritten.empty();
  // An output that is an input, or a view of one, must be saved before another output overwrites it.
  std::vector<Data> saved(in_place ? outputs.size() : 0);
  for (std::size_t index = 0; index < saved.size(); ++index) {
    const Data& result = workspace.output(index);
    if (!writes_over_inputs(overwritten, {&result, 1})) continue;
    saved[index] = allocate_output(result.type());
    copy_buffer(result, saved[index]);
  }
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const Data& result = in_place && !saved[index].empty() ? saved[index] : workspace.output(index);
    try {
      if (is_buffer(outputs[index]) && !result.empty()) {
        copy_buffer(result, outputs[index]);
      } else {
        outputs[index] = result;
      }
    } catch (...) {
      rethrow_within(fmt::format("output '{}'", plan.output_names[index]));
    }
  }
}

void offer(Workspace& workspace, std::span<const Data> outputs) {
  for (std::size_t index = 0; index < outputs.size(); ++index) workspace.offer(index, outputs[index]);
}

}

std::shared_ptr<const Signature> call(Runtime& runtime, std::span<const Data> inputs, std::span<Data> outputs) {
  const std::shared_ptr<const LoadedPlan> loaded = runtime.plan_for(inputs);
  std::vector<Data> converted;
  if (loaded->converts(inputs)) {
    converted.assign(inputs.begin(), inputs.end());
    loaded->convert(converted);
    inputs = converted;
  }
  const Plan& plan = loaded->plan();
  if (outputs.size() != plan.outputs.size())
    refuse("the pipeline has {} outputs, and was given room for {}; pass empty data for those that it should allocate",
           plan.outputs.size(), outputs.size());
  const bool in_place = writes_over_inputs(inputs, outputs);
  const NoteListener listener = [&](const std::string& title, const std::string& note) {
    runtime.tell_once(title, note);
  };

  if (!loaded->has_models()) {
    const LoadedPlan::Lease workspace = loaded->workspace();
    workspace->begin(inputs, {}, &listener);
    if (!in_place) offer(*workspace, outputs);
    const auto run_islands = [&] {
      for (int island = 0; island < std::ssize(plan.islands); ++island) {
        std::any state;
        try {
          workspace->run(island, loaded->executable(island), state, {.last = true});
        } catch (...) {
          std::rethrow_exception(workspace->blame(island, std::current_exception()));
        }
      }
    };
    if (!plan.islands.empty()) runtime.workers().run_kernels(true, run_islands);
    deliver(plan, *workspace, outputs, in_place ? inputs : std::span<const Data>());
    return loaded->signature();
  }

  const auto run = std::make_shared<FrameRun>(runtime.workers(), loaded, std::make_shared<FeedState>(), inputs,
                                              FrameOptions{.urgent = true, .only = true, .note = listener});
  if (!in_place) offer(run->workspace(), outputs);
  run->run_to_end([&](const Workspace& workspace) {
    deliver(plan, workspace, outputs, in_place ? inputs : std::span<const Data>());
  });
  return loaded->signature();
}

}
