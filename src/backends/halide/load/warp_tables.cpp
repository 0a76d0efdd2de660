#include "backends/halide/load/warp_tables.hpp"

#include <algorithm>
#include <cmath>

#include "backends/halide/load/tables.hpp"
#include "ops/warp.hpp"

namespace skerry::halide {
namespace {

Transform source_of(const NodeCall& call) { return warp_source(call.operation().params, call.input(1).tensor()); }

void affine_tables(NodeCall& call) {
  const std::array m = source_of(call).m;
  const auto add = [&](TableId<int> id, int count, const auto& part) {
    const int columns = count + max_lanes;
    const std::span table = call.make_table(id, columns, 2);
    for (int axis = 0; axis < 2; ++axis)
      for (int i = 0; i < count; ++i)
        table[(axis * columns) + i] =
            static_cast<int>(std::lrint(std::fmin(std::fmax(part(3 * axis, i) * 1024, -1e9), 1e9)));
  };
  add(affine_column_table, call.output_type().size().width, [&](int row, int x) { return m[row] * x; });
  add(affine_row_table, call.output_type().size().height,
      [&](int row, int y) { return (m[row + 1] * y) + m[row + 2]; });
}

void perspective_tables(NodeCall& call) {
  std::ranges::copy(source_of(call).m, call.make_table(perspective_table, 9).begin());
}

const bool added = add_tables("warp_affine", affine_tables) && add_tables("warp_perspective", perspective_tables);

}
}
