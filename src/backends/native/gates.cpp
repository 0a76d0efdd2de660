#include <algorithm>

#include "backends/native/scalar.hpp"
#include "backends/native/state.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

bool holds(const Data& condition) {
  if (condition.is_list()) return !condition.list().empty();
  if (condition.kind() == Kind::classes) return !condition.classes().empty();
  if (condition.kind() == Kind::tensor)
    return condition.tensor().elements() > 0 && condition.tensor().numbers()[0] != 0;
  return !condition.empty();
}

void run_when(const Operation& operation, Call& call) {
  bool open = true;
  for (std::size_t index = 1; index < call.inputs.size(); ++index)
    open &= holds(call.inputs[index]) == (operation.ports[index] == "if");
  call.outputs[0] = open ? call.inputs[0] : Data();
}

void run_every(const Operation& operation, Call& call) {
  call.outputs[0] = call.tick % operation.params.integer("n") == 0 ? call.inputs[0] : Data();
}

void run_coalesce(const Operation& /*operation*/, Call& call) {
  const auto first = std::ranges::find_if_not(call.inputs, &Data::empty);
  call.outputs[0] = first == call.inputs.end() ? Data() : *first;
}

void run_count(const Operation& /*operation*/, Call& call) {
  if (call.inputs[0].empty()) {
    call.outputs[0] = {};
  } else {
    call.outputs[0].tensor().values<std::int32_t>()[0] = static_cast<std::int32_t>(call.inputs[0].list().size());
  }
}

struct Stretch {
  double start = 0;
  double end = 0;
  /// The `Call::clock` at its end.
  double clock = 0;
};

void run_stretches(const Operation& operation, Call& call) {
  auto& open = state_of<std::optional<Stretch>>(call);
  const bool looked = !call.inputs[0].empty();
  const bool now = holds(call.inputs[0]);
  if (now) open = Stretch{open ? open->start : call.time, call.time, call.clock};
  List over;
  if (open && (call.last || (looked && !now && call.clock - open->clock >= operation.params.number("gap")))) {
    over.emplace_back(Record{{"start", scalar(DType::f64, open->start)}, {"end", scalar(DType::f64, open->end)}});
    open.reset();
  }
  if (looked || !over.empty()) call.outputs[0] = std::move(over);
}

[[maybe_unused]] const bool added =
    add_kernel("native", {"when", run_when}) && add_kernel("native", {"every", run_every}) &&
    add_kernel("native", {"coalesce", run_coalesce}) && add_kernel("native", {"count", run_count}) &&
    add_kernel("native", {"stretches", run_stretches});

}
}
