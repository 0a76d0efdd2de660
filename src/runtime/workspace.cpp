// Runs one island on one frame: maps it over lists, works out its sizes, and allocates its outputs.
#include "runtime/workspace.hpp"

#include <algorithm>

#include "core/backends.hpp"
#include "core/device_backend.hpp"
#include "core/device_memory.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/limits.hpp"
#include "core/node.hpp"
#include "core/pixel_aspect.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

/// The planned type, with the sizes that the data has. A record's empty field keeps the planned one.
Type sized_type(const Data& data, const Type& planned) {
  if (data.kind() == Kind::image || data.kind() == Kind::tensor) return run_time_type(data);
  if (data.kind() != Kind::record) return planned;
  if (planned.kind() != Kind::record || planned.fields().size() != data.record().size()) return data.type();
  Type::Fields fields;
  for (const auto& [name, field] : data.record()) {
    const Type& expected = planned.fields()[fields.size()].second;
    if (field.kind() == Kind::record || field.empty()) {
      fields.emplace_back(name, sized_type(field, expected));
    } else {
      fields.emplace_back(name, run_time_type(field));
    }
  }
  return Type::record(std::move(fields));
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

/// Refuses, before any of it is taken, the memory for a list whose entries have a size that the plan fixes.
void check_memory(const PlannedIsland& island, std::size_t count) {
  for (const int value : island.body.outputs) {
    const Type& entry = island.body.nodes[value - island.body.inputs.size()].operation.output;
    if (entry.bytes() > static_cast<std::int64_t>(max_value_bytes / count))
      fail("{} entries of {} are over the limit of {} GiB; keep fewer regions, or make them smaller", count,
           to_string(entry), max_value_bytes >> 30);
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

std::size_t bytes_in(const Data& data) {
  std::size_t bytes = sizeof(Region);
  if (data.is_list()) {
    for (const Data& entry : data.list()) bytes += bytes_in(entry);
  } else if (data.kind() == Kind::record) {
    for (const auto& [name, field] : data.record()) bytes += bytes_in(field);
  } else if (data.kind() == Kind::image || data.kind() == Kind::tensor) {
    bytes += data.type().bytes();
  }
  return bytes;
}

Workspace::Workspace(const Plan& plan)
    : plan_(plan), slots_(plan.slots.size()), unread_(plan.slots.size()), scratch_(plan.islands.size()) {
  for (std::size_t index = 0; index < scratch_.size(); ++index)
    if (const PlannedIsland& island = plan.islands[index]; !island.model) {
      const Backend& backend = find_backend(island.backend);
      scratch_[index].has_effects = holds_user_kernels(&backend);
      scratch_[index].fused = !runs_op_by_op(backend);
    }
}

void Workspace::begin(std::span<const Data> inputs, const FrameStamp& stamp, const NoteListener* note) {
  stamp_ = stamp;
  note_ = note;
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
  const Slot& planned = plan_.slots[slot];
  if (usable && planned.writer >= 0 && !planned.type.is_list() &&
      lies_in(memory, [&](MemorySpace space) { return space == planned.space; }))
    slots_[slot] = memory;
}

Data Workspace::take_offered(int slot, const Type& type) {
  Data& offered = slots_[slot];
  if (offered.empty() || offered.type() != type) return {};
  if (offered.kind() == Kind::image) return offered.image().with_pixel_aspect(type.pixel_aspect());
  return std::move(offered);
}

void Workspace::end() {
  for (Data& slot : slots_) slot = {};
  substitute_ = {};
  for (Scratch& scratch : scratch_) {
    scratch.inputs.clear();
    scratch.outputs.clear();
    scratch.culprit.reset();
  }
}

std::size_t Workspace::entries(int number) const {
  const PlannedIsland& island = plan_.islands[number];
  int first = -1;
  for (std::size_t index = 0; index < island.inputs.size(); ++index) {
    if (!island.mapped[index]) continue;
    const int slot = island.inputs[index];
    if (slots_[slot].empty()) continue;
    if (first < 0) first = slot;
    if (slots_[slot].list().size() != slots_[first].list().size())
      fail("the lists '{}' and '{}' have {} and {} entries; lists that are taken together need equal lengths",
           plan_.slots[first].name, plan_.slots[slot].name, slots_[first].list().size(), slots_[slot].list().size());
  }
  if (first < 0) return island.is_mapped() ? 0 : 1;
  check_length(slots_[first].list().size());
  return slots_[first].list().size();
}

void Workspace::gather(int number, std::size_t entry, std::vector<Data>& inputs) const {
  const PlannedIsland& island = plan_.islands[number];
  inputs.clear();
  for (std::size_t index = 0; index < island.inputs.size(); ++index) {
    const bool substituted =
        island.inputs[index] == substitute_.slot && std::ranges::count(substitute_.islands, number) > 0;
    const Data& slot = substituted ? substitute_.data : slots_[island.inputs[index]];
    Data& input = inputs.emplace_back(island.mapped[index] && !slot.empty() ? slot.list()[entry] : slot);
    if (input.kind() == Kind::tensor && !input.tensor().is_packed()) input = input.tensor().packed();
  }
}

void Workspace::store(int number, std::span<Data> outputs) {
  const PlannedIsland& island = plan_.islands[number];
  const bool mapped = island.is_mapped();
  // A list that is computed from a skipped value is skipped as a whole. A list of empty entries would say that its
  // regions had been looked at.
  std::vector<bool>& skipped = scratch_[number].skipped;
  if (mapped) {
    skipped.assign(island.inputs.size() + island.body.nodes.size(), false);
    for (std::size_t index = 0; index < island.inputs.size(); ++index)
      skipped[index] = slots_[island.inputs[index]].empty();
    if (std::ranges::count(skipped, true) > 0) mark_skipped(island.body, skipped);
  }
  for (const int slot : island.inputs)
    if (unread_[slot].fetch_sub(1, std::memory_order_acq_rel) == 1) slots_[slot] = {};
  for (std::size_t index = 0; index < island.outputs.size(); ++index) {
    Data& slot = slots_[island.outputs[index]];
    if (!mapped) {
      slot = std::move(outputs[index]);
    } else if (!skipped[island.body.outputs[index]]) {
      const Island::Node& node = island.body.nodes[island.body.outputs[index] - island.inputs.size()];
      slot = joined(outputs, index, island.outputs.size(), node.operation.output.is_list());
    }
  }
}

/// Brings the types up to date with the inputs. Returns false if the island need not run on them.
bool Workspace::update_types(const PlannedIsland& planned, Scratch& scratch) {
  const Island& island = planned.body;
  const std::size_t inputs = island.inputs.size();
  if (scratch.types.empty()) {
    for (const Island::Input& input : island.inputs) scratch.types.push_back(input.type);
    scratch.types.resize(inputs + island.nodes.size());
  }
  scratch.skipped.assign(scratch.types.size(), false);
  bool partial = false;
  for (std::size_t index = 0; index < inputs; ++index) {
    const Data& input = scratch.inputs[index];
    scratch.skipped[index] = unusable(input);
    partial |= scratch.skipped[index];
    Type type = sized_type(input, island.inputs[index].type);
    if (type == scratch.types[index] && type.pixel_aspect() == scratch.types[index].pixel_aspect()) continue;
    if (!island.inputs[index].type.admits(type))
      fail("it was compiled for {}, and was given {}", to_string(island.inputs[index].type), to_string(type));
    scratch.types[index] = std::move(type);
    scratch.current = false;
  }
  if (partial) {
    mark_skipped(island, scratch.skipped);
    const bool needless =
        scratch.has_effects
            ? std::all_of(scratch.skipped.begin() + std::ssize(island.inputs), scratch.skipped.end(), std::identity())
            : std::ranges::all_of(island.outputs, [&](int value) { return bool{scratch.skipped[value]}; });
    if (needless) return false;
    scratch.current = false;
  }
  if (scratch.current) return true;
  for (std::size_t node = 0; node < island.nodes.size(); ++node)
    scratch.types[inputs + node] =
        scratch.skipped[inputs + node] ? island.nodes[node].operation.output : planned.type_of(node, scratch.types);
  scratch.current = !partial;
  return true;
}

/// A fused kernel computes all of its outputs or none. The compiler does not fuse ops of which only some may be
/// skipped, but a tag may join them, and a stored plan may be older than an op's ability to skip.
bool Workspace::lacks_some(const PlannedIsland& island, const Scratch& scratch) {
  // The types are current only if nothing was skipped.
  return scratch.fused && !scratch.current &&
         std::count(scratch.skipped.begin() + std::ssize(island.inputs), scratch.skipped.end(), true) > 0;
}

/// All entries go to the device together.
void Workspace::run_on_device(int number, const Executable& executable) {
  const PlannedIsland& island = plan_.islands[number];
  Scratch& scratch = scratch_[number];
  const std::size_t width = island.outputs.size();
  std::vector<std::vector<Data>> inputs;
  std::vector<std::vector<Type>> types;
  std::vector<Call> calls;
  std::any no_state;
  for (std::size_t first = 0; first < scratch.outputs.size(); first += width) {
    gather(number, first / width, scratch.inputs);
    if (!update_types(island, scratch)) continue;
    if (lacks_some(island, scratch))
      fail(
          "some of its steps were skipped, and a device runs all or none; give them different tags, or build the "
          "bundle again");
    const std::span<Data> outputs = std::span(scratch.outputs).subspan(first, width);
    for (std::size_t index = 0; index < width; ++index)
      outputs[index] = take_offered(island.outputs[index], scratch.types[island.body.outputs[index]]);
    calls.push_back({inputs.emplace_back(scratch.inputs), outputs, types.emplace_back(scratch.types), no_state});
  }
  if (!calls.empty()) static_cast<const DeviceExecutable&>(executable).run_batch(calls);
  scratch.inputs.clear();
  store(number, scratch.outputs);
  scratch.outputs.clear();
}

std::exception_ptr Workspace::blame(int number, const std::exception_ptr& error) const {
  return plan_.islands[number].blame(error, scratch_[number].culprit);
}

void Workspace::run(int number, const Executable& executable, std::any& state, const LaterFrames& later) {
  const PlannedIsland& island = plan_.islands[number];
  Scratch& scratch = scratch_[number];
  const std::size_t count = entries(number);
  const std::size_t width = island.outputs.size();
  if (count > 1) check_memory(island, count);
  scratch.outputs.resize(count * width);
  if (island.target.is_device()) return run_on_device(number, executable);
  std::size_t listed = 0;
  for (std::size_t entry = 0; entry < count; ++entry) {
    gather(number, entry, scratch.inputs);
    if (!update_types(island, scratch)) continue;
    const std::span<Data> outputs = std::span(scratch.outputs).subspan(entry * width, width);
    for (std::size_t index = 0; index < width; ++index) {
      const int value = island.body.outputs[index];
      const Op& op = *island.body.nodes[value - island.inputs.size()].operation.op;
      if (scratch.skipped[value] || (forwards(op) && op.form != Form::copy)) continue;
      outputs[index] = take_offered(island.outputs[index], scratch.types[value]);
      if (outputs[index].empty() && op.form != Form::copy) outputs[index] = allocate_output(scratch.types[value]);
    }
    Call call{scratch.inputs, outputs, scratch.types, state, stamp_.frame, stamp_.time, stamp_.tick, later.ahead};
    call.clock = stamp_.clock;
    call.last = later.last;
    try {
      if (lacks_some(island, scratch)) {
        if (!scratch.unfused) scratch.unfused = reference_backend().load(island.body, {});
        scratch.unfused->run(call);
      } else {
        executable.run(call);
      }
    } catch (...) {
      scratch.culprit = call.culprit;
      throw;
    }
    if (note_ != nullptr && !call.note.empty()) (*note_)(island.title(call.culprit), call.note);
    std::size_t longest = 0;
    for (const Data& output : outputs)
      if (output.is_list()) longest = std::max(longest, output.list().size());
    listed += longest;
    check_length(listed);
  }
  scratch.inputs.clear();
  store(number, scratch.outputs);
  scratch.outputs.clear();
}

}
