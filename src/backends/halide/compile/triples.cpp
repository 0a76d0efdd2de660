#include "backends/halide/compile/triples.hpp"

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;
using ByLane = std::function<int(int lane)>;

constexpr int block = 16;

Expr shuffled(const std::vector<Expr>& vectors, int lanes, const ByLane& source) {
  std::vector<int> indices(lanes);
  for (int k = 0; k < lanes; ++k) indices[k] = source(k);
  return ir::Shuffle::make(vectors, indices);
}

/// The same shuffle in each block.
Expr within_blocks(const Expr& vector, const ByLane& source) {
  return shuffled({vector}, vector.type().lanes(),
                  [&](int k) { return (k / block * block) + (source(k % block) % block); });
}

/// Each lane of a block stays in place, and comes from the vector that `which` names.
Expr blended(const std::vector<Expr>& three, const ByLane& which) {
  const int lanes = three[0].type().lanes();
  const auto with = [&](const Expr& others, int index) {
    return shuffled({others, three[index]}, lanes,
                    [&](int k) { return which(k % block) % 3 == index ? k + lanes : k; });
  };
  return with(with(three[0], 1), 2);
}

Expr one_channel(const Expr& pixels, int channel) {
  std::vector<Expr> thirds(3);
  for (int part = 0; part < 3; ++part)
    thirds[part] = shuffled({pixels}, pixels.type().lanes() / 3,
                            [&](int k) { return (((k / block * 3) + part) * block) + (k % block); });
  return within_blocks(blended(thirds, [&](int k) { return channel + (2 * k); }),
                       [&](int k) { return (3 * k) + channel; });
}

Expr interleaved(const std::vector<Expr>& channels) {
  // 3 * 11 is 1 in arithmetic modulo 16.
  constexpr int one_third = 11;
  const int lanes = channels[0].type().lanes();
  std::vector<Expr> placed(3);
  for (int c = 0; c < 3; ++c)
    placed[c] = within_blocks(channels[c], [&](int k) { return (k + block - c) * one_third; });
  std::vector<Expr> thirds(3);
  for (int part = 0; part < 3; ++part) thirds[part] = blended(placed, [&](int k) { return k + part; });
  return shuffled(thirds, 3 * lanes,
                  [&](int k) { return (k / block % 3 * lanes) + (k / (3 * block) * block) + (k % block); });
}

}  // namespace

Expr by_blends(const ir::Shuffle& shuffle) {
  const int lanes = shuffle.type.lanes();
  const std::vector<Expr>& given = shuffle.vectors;
  if (shuffle.type.bits() != 8) return &shuffle;
  if (shuffle.is_interleave() && given.size() == 3 && lanes % (3 * block) == 0) return interleaved(given);
  if (given.size() == 1 && given[0].type().lanes() == 3 * lanes && lanes % block == 0 && shuffle.is_slice() &&
      shuffle.slice_stride() == 3 && shuffle.slice_begin() < 3)
    return one_channel(given[0], shuffle.slice_begin());
  return &shuffle;
}

}  // namespace skerry::halide
