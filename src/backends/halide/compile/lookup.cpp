#include "backends/halide/compile/lookup.hpp"

namespace skerry::halide {

// Looking up is scalar work, which takes its elements faster from memory than from the lanes of a vector.
Pixels look_up(Stages& stages, const Pixels& indices, const Entry& entry, bool per_channel) {
  const Pixels in = indices.in_memory() ? indices : stages.keep(indices, Keep::row);
  const auto each_channel = [&](Expr x, Expr y) {
    std::vector<Expr> values(in.channels);
    for (int c = 0; c < in.channels; ++c) values[c] = entry(in(x, y, c), c);
    return values;
  };
  Pixels entries = per_channel ? Pixels::by_pixel(in.width, in.height, each_channel)
                               : in.mapped([&](Expr index) { return entry(index, 0); }, 1);
  entries.scalar = true;
  return stages.keep(entries, Keep::row);
}

}  // namespace skerry::halide
