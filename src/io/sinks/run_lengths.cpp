#include "io/sinks/run_lengths.hpp"

#include "core/masks.hpp"

namespace skerry::io {

RunLengths run_lengths(const Region& region, const Image& mask) {
  constexpr int longest = 1 << 15;
  const Box box = region.box();
  RunLengths runs{region.frame_size, {0}};
  // A user's own op may not say what picture its mask is from.
  if (!runs.size.known()) runs.size = {PixelSpan::at(box.x2, longest), PixelSpan::at(box.y2, longest)};
  const auto add = [&](bool on, std::int64_t count) {
    if (count == 0) return;
    if (on != (runs.counts.size() % 2 == 0)) runs.counts.push_back(0);
    runs.counts.back() += count;
  };
  const auto [width, height] = runs.size;
  const PixelSpan columns(box.x1, box.x2, width);
  const PixelSpan rows(box.y1, box.y2, height);
  const MaskReader covers(region, mask);
  add(false, std::int64_t{columns.first} * height);
  for (int x = columns.first; x < columns.end; ++x) {
    add(false, rows.first);
    for (int y = rows.first; y < rows.end; ++y) add(covers({x + 0.5F, y + 0.5F}), 1);
    add(false, height - rows.end);
  }
  add(false, std::int64_t{width - columns.end} * height);
  return runs;
}

}
