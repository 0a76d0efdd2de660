#include "runtime/workspace.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/limits.hpp"
#include "core/node.hpp"

namespace skerry {
namespace {

/// Whether the data has sizes that a plan may have left open.
bool has_sizes(const Data& data) {
  const Kind kind = data.kind();
  return kind == Kind::image || kind == Kind::tensor || kind == Kind::record;
}

/// Marks the nodes that lack something to compute from, as a run op by op would find them.
void mark_skipped(const Island& island, std::vector<bool>& skipped) {
  std::size_t value = island.inputs.size();
  for (const auto& [operation, arguments] : island.nodes) {
    for (std::size_t index = 0; index < arguments.size(); ++index)
      if (skipped[arguments[index]] && !port_of(operation, index).whole) skipped[value] = true;
    ++value;
  }
}

std::size_t checked_length(const Step& step, std::size_t length) {
  if (length > max_entries) fail_as_too_long(step.title(), length);
  return length;
}

/// Refuses, before any of it is taken, the memory for a list whose entries have a size that the plan fixes.
void check_memory(const Step& step, std::size_t count) {
  for (const int value : step.island.outputs) {
    const Type& entry = step.island.nodes[value - step.island.inputs.size()].operation.output;
    if (entry.bytes() > static_cast<std::int64_t>(max_value_bytes / count))
      fail("{}: {} entries of {} are over the limit of {} GiB; keep fewer regions, or make them smaller", step.title(),
           count, to_string(entry), max_value_bytes >> 30);
  }
}

/// One output of every entry, as a flat list. Where each entry gave a list, its regions learn which entry that was.
List joined(std::span<Data> outputs, std::size_t first, std::size_t stride, bool nested) {
  List list;
  for (std::size_t index = first; index < outputs.size(); index += stride) {
    if (!nested) {
      list.push_back(std::move(outputs[index]));
    } else if (!outputs[index].empty()) {
      for (const Data& child : outputs[index].list()) {
        list.push_back(child);
        if (child.kind() != Kind::region) continue;
        Region region = child.region();
        region.parent = static_cast<int>(index / stride);
        list.back() = std::move(region);
      }
    }
  }
  return list;
}

}

Workspace::Workspace(const Plan& plan)
    : plan_(plan),
      slots_(plan.slots.size()),
      unread_(plan.slots.size()),
      scratch_(plan.steps.size()),
      on_device_(plan) {}

void Workspace::begin(std::span<const Data> inputs, std::int64_t frame, double time) {
  frame_ = frame;
  time_ = time;
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = plan_.slots[index];
    unread_[index].store(static_cast<int>(slot.readers.size()) + (slot.kept ? 1 : 0), std::memory_order_relaxed);
    if (!slot.constant.empty()) slots_[index] = slot.constant;
  }
  for (std::size_t index = 0; index < inputs.size(); ++index)
    if (plan_.inputs[index] >= 0) slots_[plan_.inputs[index]] = inputs[index];
}

void Workspace::offer(std::size_t output, const Data& memory) {
  const int slot = plan_.outputs[output];
  const bool usable = memory.kind() == Kind::image || (memory.kind() == Kind::tensor && memory.tensor().is_packed());
  if (usable && plan_.slots[slot].writer >= 0 && !plan_.slots[slot].type.is_list()) slots_[slot] = memory;
}

void Workspace::end() {
  for (Data& slot : slots_) slot = {};
  on_device_.release_all();
  for (Scratch& scratch : scratch_) {
    scratch.inputs.clear();
    scratch.outputs.clear();
  }
}

std::size_t Workspace::entries(int step_number) const {
  const Step& step = plan_.steps[step_number];
  int first = -1;
  for (std::size_t index = 0; index < step.inputs.size(); ++index) {
    if (!step.mapped[index]) continue;
    const int slot = step.inputs[index];
    if (slots_[slot].empty()) return 0;
    if (first < 0) first = slot;
    if (slots_[slot].list().size() != slots_[first].list().size())
      fail("{}: the lists '{}' and '{}' have {} and {} entries; lists that are taken together need equal lengths",
           step.title(), plan_.slots[first].name, plan_.slots[slot].name, slots_[first].list().size(),
           slots_[slot].list().size());
  }
  return first < 0 ? 1 : checked_length(step, slots_[first].list().size());
}

void Workspace::gather(int step_number, std::size_t entry, std::vector<Data>& inputs) const {
  const Step& step = plan_.steps[step_number];
  inputs.clear();
  for (std::size_t index = 0; index < step.inputs.size(); ++index) {
    const Data& slot = slots_[step.inputs[index]];
    Data& input = inputs.emplace_back(step.mapped[index] ? slot.list()[entry] : slot);
    if (input.kind() == Kind::tensor && !input.tensor().is_packed()) input = input.tensor().packed();
  }
}

void Workspace::store(int step_number, std::span<Data> outputs) {
  const Step& step = plan_.steps[step_number];
  const bool mapped = step.is_mapped();
  bool list_skipped = false;
  for (std::size_t index = 0; index < step.inputs.size(); ++index) {
    const int slot = step.inputs[index];
    list_skipped |= step.mapped[index] && slots_[slot].empty();
    if (unread_[slot].fetch_sub(1, std::memory_order_acq_rel) > 1) continue;
    slots_[slot] = {};
    on_device_.release(slot);
  }
  for (std::size_t index = 0; index < step.outputs.size(); ++index) {
    Data& slot = slots_[step.outputs[index]];
    if (!mapped) {
      slot = std::move(outputs[index]);
    } else if (!list_skipped) {
      const Island::Node& node = step.island.nodes[step.island.outputs[index] - step.inputs.size()];
      slot = joined(outputs, index, step.outputs.size(), node.operation.output.is_list());
    }
  }
}

/// Brings the types up to date with the inputs. Returns false if no output can be computed from them.
bool Workspace::size_up(const Step& step, Scratch& scratch) {
  const Island& island = step.island;
  const std::size_t inputs = island.inputs.size();
  if (scratch.types.empty()) {
    for (const Island::Input& input : island.inputs) scratch.types.push_back(input.type);
    scratch.types.resize(inputs + island.nodes.size());
  }
  scratch.skipped.assign(scratch.types.size(), false);
  bool partial = false;
  for (std::size_t index = 0; index < inputs; ++index) {
    const Data& input = scratch.inputs[index];
    if (unusable(input)) scratch.skipped[index] = partial = true;
    Type type = has_sizes(input) ? input.type() : island.inputs[index].type;
    if (type == scratch.types[index]) continue;
    if (!island.inputs[index].type.admits(type))
      fail("{}: it was compiled for {}, and was given {}", step.title(), to_string(island.inputs[index].type),
           to_string(type));
    scratch.types[index] = std::move(type);
    scratch.current = false;
  }
  if (partial) {
    mark_skipped(island, scratch.skipped);
    if (std::ranges::all_of(island.outputs, [&](int value) { return bool{scratch.skipped[value]}; })) return false;
    scratch.current = false;
  }
  if (scratch.current) return true;
  for (std::size_t node = 0; node < island.nodes.size(); ++node)
    scratch.types[inputs + node] =
        scratch.skipped[inputs + node] ? island.nodes[node].operation.output : step.type_of(node, scratch.types);
  scratch.current = !partial;
  return true;
}

void Workspace::run(int step_number, const Executable& executable, std::any& state) {
  const Step& step = plan_.steps[step_number];
  Scratch& scratch = scratch_[step_number];
  const std::size_t count = entries(step_number);
  const std::size_t width = step.outputs.size();
  if (count > 1) check_memory(step, count);
  scratch.outputs.resize(count * width);
  std::size_t listed = 0;
  for (std::size_t entry = 0; entry < count; ++entry) {
    gather(step_number, entry, scratch.inputs);
    if (!size_up(step, scratch)) continue;
    const std::span<Data> outputs = std::span(scratch.outputs).subspan(entry * width, width);
    try {
      for (std::size_t index = 0; index < width; ++index) {
        const int value = step.island.outputs[index];
        if (scratch.skipped[value]) continue;
        Data& offered = slots_[step.outputs[index]];
        const bool fits = !offered.empty() && offered.type() == scratch.types[value];
        outputs[index] = fits ? std::move(offered) : allocate_output(scratch.types[value]);
      }
      Call call{scratch.inputs, outputs, scratch.types, state, frame_, time_};
      if (step.target.is_device())
        on_device_.run(step, entry, static_cast<const DeviceExecutable&>(executable), call);
      else
        executable.run(call);
    } catch (...) {
      rethrow_within(step.title());
    }
    std::size_t longest = 0;
    for (const Data& output : outputs)
      if (output.is_list()) longest = std::max(longest, output.list().size());
    listed = checked_length(step, listed + longest);
  }
  scratch.inputs.clear();
  store(step_number, scratch.outputs);
  scratch.outputs.clear();
}

}
