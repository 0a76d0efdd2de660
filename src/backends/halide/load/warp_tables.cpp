#include <algorithm>
#include <cmath>

#include "backends/halide/load/tables.hpp"
#include "ops/warp.hpp"

namespace skerry::halide {
namespace {

Transform source_of(const NodeCall& call) { return warp_source(call.operation().params, call.input(1).tensor()); }

/// What each column, and then each row, adds to a position's x and y, in 1/1024 of a pixel.
void affine_tables(NodeCall& call) {
  const std::array m = source_of(call).m;
  const auto add = [&](int count, const auto& part) {
    const int columns = count + most_lanes;
    const std::span table = call.add_table<int>(columns, 2);
    for (int axis = 0; axis < 2; ++axis)
      for (int i = 0; i < count; ++i)
        table[(axis * columns) + i] =
            static_cast<int>(std::lrint(std::fmin(std::fmax(part(3 * axis, i) * 1024, -1e9), 1e9)));
  };
  add(call.output_type().size().width, [&](int row, int x) { return m[row] * x; });
  add(call.output_type().size().height, [&](int row, int y) { return (m[row + 1] * y) + m[row + 2]; });
}

void perspective_tables(NodeCall& call) { std::ranges::copy(source_of(call).m, call.add_table<double>(9).begin()); }

const bool added = add_tables("warp_affine", affine_tables) && add_tables("warp_perspective", perspective_tables);

}
}
