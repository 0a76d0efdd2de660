#include <utility>

#include "backends/native/state.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

/// Counts the frames that it sees, not their indices: a live source's drops must not decide which of them pass.
void run_every(const Operation& operation, Call& call) {
  auto& seen = state_of<std::int64_t>(call);
  call.outputs[0] = seen++ % operation.params.integer("n") == 0 ? call.inputs[0] : Data();
}

/// The one delay edge: gives the last value that was not skipped, and then remembers this frame's.
Data delayed(Call& call) {
  auto& last = state_of<Data>(call);
  return call.inputs[0].empty() ? last : std::exchange(last, call.inputs[0]);
}

void run_hold(const Operation& /*operation*/, Call& call) {
  const Data last = delayed(call);
  call.outputs[0] = call.inputs[0].empty() ? last : call.inputs[0];
}

void run_previous(const Operation& /*operation*/, Call& call) {
  const Data last = delayed(call);
  const Data& now = call.inputs[0];
  const bool usable = !last.empty() && !now.empty() && (last.is_list() || call.types.back().admits(last.type()));
  call.outputs[0] = usable ? last : now;
}

// A stream does not run the kernel of `latest` when there is a slow branch behind it. It serves where there is none.
[[maybe_unused]] const bool added = add_kernel("native", {.op = "every", .run = run_every}) &&
                                    add_kernel("native", {.op = "hold", .run = run_hold}) &&
                                    add_kernel("native", {.op = "previous", .run = run_previous}) &&
                                    add_kernel("native", {.op = "latest", .run = run_hold});

}
}
