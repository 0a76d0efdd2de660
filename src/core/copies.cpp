#include "core/copies.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/backends.hpp"
#include "core/device_backend.hpp"
#include "core/engine.hpp"
#include "core/fail.hpp"
#include "core/image_uses.hpp"
#include "core/kernel_table.hpp"
#include "core/node.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

/// A set of memory spaces: where a value may lie, or where its readers want it.
using Sides = unsigned;
constexpr Sides host = 1;
constexpr Sides device = 2;

void run_copy(const Operation& operation, Call& call) {
  const Data& given = call.inputs[0];
  Data& output = call.outputs[0];
  // An output that is not empty is the caller's memory.
  if (output.empty() || given.empty()) {
    output = given.to(MemorySpace::parse(operation.params.text("to")));
  } else if (given.kind() == Kind::image) {
    given.image().copy_to(output.image());
  } else {
    given.tensor().copy_to(output.tensor());
  }
}

const Op& define_copy(const std::string& name) {
  const Op& op =
      define_shadowable_op({.name = name,
                            .doc = "The same value in another memory space, unless it lies there already.",
                            .ports = {{.doc = "Any value.", .whole = true, .entries = Entries::forwarded}},
                            .params = {{.name = "to", .kind = ParamKind::text, .doc = "As a target is named."}},
                            .infer = [](const Operation& operation) { return operation.inputs[0]; },
                            .internal = true,
                            .form = Form::copy});
  add_kernel("native", {op.name, run_copy});
  return op;
}

const Op& upload_op = define_copy("upload");
const Op& download_op = define_copy("download");

bool holds_buffers(const Type& type) {
  if (type.kind() != Kind::record) return type.kind() == Kind::image || type.kind() == Kind::tensor;
  return std::ranges::any_of(type.fields(), [](const auto& field) { return holds_buffers(field.second); });
}

/// What an island does with one of its inputs.
struct Use {
  /// Where it reads the elements. Nowhere if it only measures them, hands them on, or takes them from either side.
  Sides reads = 0;
  /// The slots to which it hands the value on.
  std::vector<int> forwards_to;
};

/// Follows a value through the ops of an island on the host.
void follow(const PlannedIsland& island, int value, Use& use) {
  // A user's kernel may look at what it hands on.
  const bool native = holds_native_kernels(&find_backend(island.backend));
  for (int number = static_cast<int>(island.inputs.size()); const auto& [operation, arguments] : island.body.nodes) {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (arguments[index] != value || reads_only_size(operation, index)) continue;
      if (native && port_of(operation, index).entries == Entries::forwarded) {
        const auto output = std::ranges::find(island.body.outputs, number);
        if (output != island.body.outputs.end())
          use.forwards_to.push_back(island.outputs[output - island.body.outputs.begin()]);
        follow(island, number, use);
      } else if (operation.op->form != Form::state_read && operation.op->form != Form::state_write) {
        use.reads = host;
      }
    }
    ++number;
  }
}

bool remembers_values(const PlannedIsland& island) {
  return !island.state.empty() &&
         std::ranges::any_of(island.body.nodes, [](const Island::Node& node) { return forwards(*node.operation.op); });
}

class CopyInserter {
 public:
  CopyInserter(Plan& plan, bool device_outputs)
      : plan_(plan),
        outputs_want_(device_outputs ? 0 : host),
        read_(plan.slots.size()),
        wanted_(plan.slots.size()),
        lies_(plan.slots.size()) {}

  void run() {
    std::vector<PlannedIsland> islands = std::exchange(plan_.islands, {});
    find_wants(islands);
    for (std::size_t slot = 0; slot < plan_.slots.size(); ++slot)
      if (!plan_.slots[slot].constant.empty()) lies_[slot] = host;
    for (const int input : plan_.inputs)
      if (input >= 0) lies_[input] = host | device;
    for (PlannedIsland& island : islands) place(std::move(island));
    for (int& output : plan_.outputs) output = slot_on(outputs_want_, output);
    connect_slots(plan_);
    for (PlannedIsland& island : plan_.islands)
      if (island.is(Form::copy)) join_slow_readers(island);
  }

 private:
  Use use_of(const PlannedIsland& island, std::size_t input) const {
    const Type& type = island.body.inputs[input].type;
    if (!holds_buffers(type)) return {};
    if (island.target.is_device()) return {type.kind() == Kind::image ? device : host};
    if (island.model) return {island.model->network->input_space() == plan_.target ? 0 : host};
    Use use;
    follow(island, static_cast<int>(input), use);
    return use;
  }

  Sides wanted_later(const Use& use) const {
    Sides sides = 0;
    for (const int slot : use.forwards_to) sides |= wanted_[slot];
    return sides;
  }

  void find_wants(const std::vector<PlannedIsland>& islands) {
    for (const int output : plan_.outputs) wanted_[output] = outputs_want_;
    for (const PlannedIsland& island : islands | std::views::reverse) {
      for (std::size_t input = 0; input < island.inputs.size(); ++input) {
        const Use use = use_of(island, input);
        read_[island.inputs[input]] |= use.reads;
        wanted_[island.inputs[input]] |= use.reads | wanted_later(use);
      }
    }
  }

  void place(PlannedIsland island) {
    for (std::size_t input = 0; input < island.inputs.size(); ++input) {
      const Use use = use_of(island, input);
      int& slot = island.inputs[input];
      // A gate hands on the device's copy if there is one anyway. Otherwise only what passes it is uploaded.
      const bool shares_upload = use.reads == 0 && wanted_later(use) == device && (read_[slot] & device) != 0;
      slot = slot_on(shares_upload ? device : use.reads, slot);
      for (const int output : use.forwards_to) lies_[output] |= lies_[slot];
    }
    for (const int output : island.outputs) {
      Slot& slot = plan_.slots[output];
      if (island.target.is_device() && stays_on_device(slot.type)) lies_[output] = device;
      // What it remembers may have come from later in the plan, or from the plan of another format.
      if (remembers_values(island)) lies_[output] = host | device;
      if (lies_[output] == 0) lies_[output] = host;
      if (lies_[output] == device) slot.space = plan_.target;
    }
    add(std::move(island));
  }

  void add(PlannedIsland island) {
    for (const int output : island.outputs) plan_.slots[output].writer = static_cast<int>(plan_.islands.size());
    plan_.islands.push_back(std::move(island));
  }

  /// The slot that has this one's value on that side, if any side is asked for.
  int slot_on(Sides side, int slot) {
    if (side == 0 || lies_[slot] == side || !holds_buffers(plan_.slots[slot].type)) return slot;
    const auto [known, is_new] = copies_.try_emplace({slot, side}, static_cast<int>(plan_.slots.size()));
    if (!is_new) return known->second;
    const Slot source = plan_.slots[slot];
    Slot copy{source.name, source.type, source.constant};
    if (side == device) copy.space = plan_.target;
    // The plain name is the host's.
    Slot& renamed = lies_[slot] == device ? plan_.slots[slot] : copy;
    renamed.name += "@" + renamed.space.name();
    plan_.slots.push_back(std::move(copy));
    lies_.push_back(side);
    // A constant is copied once, when the plan is loaded.
    if (source.constant.empty()) add(copy_island(source, slot, known->second));
    return known->second;
  }

  PlannedIsland copy_island(const Slot& source, int from, int to) const {
    const MemorySpace space = plan_.slots[to].space;
    const Operation operation{.op = space.is_device() ? &upload_op : &download_op,
                              .params = {{"to", space.name()}},
                              .ports = {"in"},
                              .inputs = {source.type},
                              .output = source.type};
    PlannedIsland island{.name = source.name + (space.is_device() ? ".upload" : ".download"),
                         .backend = "native",
                         .body = {.inputs = {{source.type}}, .nodes = {{operation, {0}}}, .outputs = {1}},
                         .inputs = {from},
                         .outputs = {to},
                         .mapped = {false},
                         .origins = {""}};
    if (!space.is_device() && lies_[from] != device) island.notes.emplace_back("copies only what lies on the device");
    if (source.writer < 0) return island;
    island.period = plan_.islands[source.writer].period;
    island.branch = plan_.islands[source.writer].branch;
    return island;
  }

  /// A copy that only a slow branch reads is not made for the frames which that branch lets pass.
  void join_slow_readers(PlannedIsland& copy) const {
    const Slot& slot = plan_.slots[copy.outputs[0]];
    if (copy.branch != 0 || slot.kept) return;
    const int branch = plan_.islands[slot.readers[0]].branch;
    if (std::ranges::all_of(slot.readers, [&](int reader) { return plan_.islands[reader].branch == branch; }))
      copy.branch = branch;
  }

  Plan& plan_;
  Sides outputs_want_;
  /// For each slot: where islands read it themselves, where it is read in the end, and where it may lie.
  std::vector<Sides> read_;
  std::vector<Sides> wanted_;
  std::vector<Sides> lies_;
  std::map<std::pair<int, Sides>, int> copies_;
};

}  // namespace

void insert_copies(Plan& plan, bool device_outputs) {
  if (plan.target.is_device()) CopyInserter(plan, device_outputs).run();
}

bool is_uploaded(const Plan& plan, const Slot& slot) {
  return std::ranges::any_of(slot.readers,
                             [&](int reader) { return plan.islands[reader].body.nodes[0].operation.op == &upload_op; });
}

bool is_downloaded(const Plan& plan, const Slot& slot) {
  if (slot.writer < 0) return false;
  const PlannedIsland& writer = plan.islands[slot.writer];
  return writer.body.nodes[0].operation.op == &download_op && plan.slots[writer.inputs[0]].space.is_device();
}

}  // namespace skerry
