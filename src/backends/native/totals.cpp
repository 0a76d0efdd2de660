// The running counts that `draw_counts` shows.
#include <utility>

#include "backends/native/state.hpp"
#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "skerry/state.hpp"

namespace skerry {
namespace {

void total_crossings(const Operation& /*operation*/, Call& call) {
  auto& totals = state_of<std::vector<double>>(call);
  const auto lines = static_cast<std::int64_t>(call.inputs[1].tensor().elements() / 4);
  totals.resize(2 * lines);
  for (const Data& crossing : entries_of(call.inputs[0])) {
    if (crossing.empty()) continue;
    const auto number = [&](const char* field) { return crossing[field].tensor().numbers().at(0); };
    const double line = number("line");
    if (!(line >= 0 && line < static_cast<double>(lines)))
      fail("line {} was crossed, and 'lines' has {}; give it the lines of the crossings step", line, lines);
    totals[(2 * static_cast<std::size_t>(line)) + (number("direction") > 0 ? 0 : 1)] = number("count");
  }
  call.outputs[0] = Tensor::of(DType::i64, {lines, 2}, totals);
}

struct Visitors {
  PerTrack<bool> counted;
  double now = 0;
  double ever = 0;
};

void total_visitors(const Operation& /*operation*/, Call& call) {
  auto& [counted, now, ever] = state_of<Visitors>(call);
  if (!call.inputs[0].empty()) now = 0;
  for (const Data& entry : entries_of(call.inputs[0])) {
    if (unusable(entry)) continue;
    ++now;
    if (entry.region().id && !std::exchange(counted.of(entry.region(), call), true)) ++ever;
  }
  call.outputs[0] = Tensor::of(DType::i64, {2}, {now, ever});
}

const bool added = add_kernel("native", {"total_crossings", total_crossings}) &&
                   add_kernel("native", {"total_visitors", total_visitors});

}
}
