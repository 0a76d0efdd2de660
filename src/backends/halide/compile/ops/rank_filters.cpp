// Emitters of erosion, dilation and the median filter.

#include <cmath>
#include <map>

#include "backends/halide/compile/elementwise.hpp"
#include "backends/halide/compile/windows.hpp"

namespace skerry::halide {
namespace {

/// For each column of a cross or an ellipse, the rows that it covers.
std::vector<Offsets> columns_of(const std::string& shape, Size size) {
  const Offsets rows = Offsets::of(size.height);
  const Offsets columns = Offsets::of(size.width);
  std::vector<Offsets> covered(size.width, {1, -1});
  for (int dy = rows.first; dy <= rows.last; ++dy) {
    const double radius = -rows.first;
    const double per_square = radius > 0 ? 1 / (radius * radius) : 0;
    const int half =
        shape == "cross"
            ? (dy == 0 ? size.width : 0)
            : static_cast<int>(std::lrint(-columns.first * std::sqrt(((radius * radius) - (dy * dy)) * per_square)));
    for (int dx = std::max(-half, columns.first); dx <= std::min(half, columns.last); ++dx) {
      Offsets& column = covered[dx - columns.first];
      column = {std::min(column.first, dy), std::max(column.last, dy)};
    }
  }
  return covered;
}

/// Each column of the shape holds the shorter ones, so it starts from their result: the cost follows the side, not the
/// area.
Pixels fold_shape(const NodeBuilder& node, const Border& border, const Combine& combine) {
  Stages& stages = node.stages();
  const Size size = node.params().size("size");
  const std::vector<Offsets> columns = columns_of(node.params().text("shape"), size);
  const Pixels in = node.stored(0);
  stages.add_halo(size.height - 1);

  std::map<int, Offsets> by_length;
  for (const Offsets& column : columns)
    if (column.length() > 0) by_length[column.length()] = column;
  std::map<int, Pixels> kept;
  for (const auto& entry : by_length) {
    const Offsets column = entry.second;
    const Pixels folded = like_pixels(in, 4, [&](Expr i, Expr y) {
      const Tap tap = vertical_taps(stages, in, border, Offsets::of(size.height), i, y);
      const Offsets done = kept.empty() ? Offsets{1, -1} : by_length[kept.rbegin()->first];
      std::vector<Expr> terms;
      if (!kept.empty()) terms.push_back(kept.rbegin()->second.element(i, y));
      for (int dy = column.first; dy <= column.last; ++dy)
        if (dy < done.first || dy > done.last) terms.push_back(tap(dy));
      return fold(terms, combine);
    });
    int margin = 0;
    for (int k = 0; k < size.width; ++k)
      if (columns[k].length() == column.length()) margin = std::max(margin, std::abs(k - (size.width / 2)));
    kept.emplace(column.length(), stages.keep_with_border(folded, Keep::row, border, margin));
  }
  return like_pixels(in, size.width, [&](Expr i, Expr y) {
    std::vector<Expr> terms;
    for (int k = 0; k < size.width; ++k)
      if (columns[k].length() > 0)
        terms.push_back(kept.at(columns[k].length()).element(i + ((k - (size.width / 2)) * in.channels), y));
    return fold(terms, combine);
  });
}

/// NaN counts as `identity`, which never wins.
void morphology(const NodeBuilder& node, const Combine& choose, const Expr& identity) {
  const Halide::Type type = identity.type();
  // Only the first operand can let a NaN in, and not if it is itself the result of a choice.
  const Combine combine = [&](const Expr& kept, const Expr& other) {
    const bool is_clean = !type.is_float() || kept.as<Halide::Internal::Select>() != nullptr;
    return choose(is_clean ? kept : choose(identity, kept), other);
  };
  Border border = border_of(node.params());
  // An edge pixel that stands for those outside is in the window anyway.
  if (border.mode == Border::Mode::constant) border.mode = Border::Mode::replicate;
  const Size size = node.params().size("size");
  const std::string& shape = node.params().text("shape");
  // An ellipse of one row has only its middle, as in OpenCV.
  if (size.height == 1 && (size.width == 1 || shape == "ellipse"))
    return node.emit(node.image(0).mapped([&](Expr element) { return choose(identity, element); }, 1));
  node.emit(shape == "rect" ? fold_rectangle(
                                  node, border, size, [&](int) { return type; }, combine, true)
                            : fold_shape(node, border, combine));
}

void erode(const NodeBuilder& node) { morphology(node, lesser, node.image(0).type().max()); }
void dilate(const NodeBuilder& node) { morphology(node, greater, node.image(0).type().min()); }

Verdict shape_compiles_quickly(const Operation& operation) {
  const Size size = operation.params.size("size");
  if (operation.params.text("shape") == "rect" || std::max(size.width, size.height) <= 63) return Verdict::yes();
  return Verdict::no("a cross or an ellipse of over 63 pixels would take too long to compile");
}

Verdict too_many_iterations(const Operation& /*operation*/) {
  return Verdict::no("so many iterations would take too long to compile");
}

void order(Expr& low, Expr& high) { std::tie(low, high) = std::pair(lesser(low, high), greater(low, high)); }

/// Batcher's merge exchange. Comparisons whose results nobody takes never reach the kernel.
void sort(std::vector<Expr>& values) {
  const auto count = static_cast<int>(values.size());
  for (int run = 1; run < count; run *= 2)
    for (int gap = run; gap > 0; gap /= 2)
      for (int start = gap % run; start + gap < count; start += 2 * gap)
        for (int k = start; k < std::min(start + gap, count - gap); ++k)
          if (k / (2 * run) == (k + gap) / (2 * run)) order(values[k], values[k + gap]);
}

/// Once a square is sorted down its columns and along its rows, few of its places can hold the median.
Expr median_of(const std::vector<std::vector<Expr>>& columns) {
  const auto side = static_cast<int>(columns.size());
  const int half = side * side / 2;
  std::vector<Expr> candidates;
  for (int r = 0; r < side; ++r) {
    std::vector<Expr> row(side);
    for (int c = 0; c < side; ++c) row[c] = columns[c][r];
    sort(row);
    for (int c = 0; c < side; ++c)
      if ((r + 1) * (c + 1) <= half + 1 && (side - r) * (side - c) <= half + 1) candidates.push_back(row[c]);
  }
  sort(candidates);
  return candidates[candidates.size() / 2];
}

/// Each column is sorted once, for all the windows that hold it. NaN counts as infinity.
void median_blur(const NodeBuilder& node) {
  Stages& stages = node.stages();
  const Border border{Border::Mode::replicate};
  const int side = node.params().integer("size");
  const Offsets offsets = Offsets::of(side);
  const Pixels in = node.stored(0);
  stages.add_halo(side - 1);
  std::vector<Pixels> ranks;
  for (int rank = 0; rank < side; ++rank) {
    const Pixels ranked = like_pixels(in, 2 * side, [&](Expr i, Expr y) {
      std::vector<Expr> column(side);
      const Tap tap = vertical_taps(stages, in, border, offsets, i, y);
      for (int k = 0; k < side; ++k) column[k] = lesser(in.type().max(), tap(offsets.first + k));
      sort(column);
      return column[rank];
    });
    ranks.push_back(ranked);
  }
  ranks = stages.keep_together(ranks, Keep::row, border, offsets.margin());
  node.emit(like_pixels(in, side * side * side, [&](Expr i, Expr y) {
    std::vector<std::vector<Expr>> columns(side);
    for (int dx = offsets.first; dx <= offsets.last; ++dx)
      for (const Pixels& rank : ranks) columns[dx - offsets.first].push_back(rank.element(i + (dx * in.channels), y));
    return median_of(columns);
  }));
}

Verdict median_is_small(const Operation& operation) {
  if (operation.params.integer("size") <= 5) return Verdict::yes();
  return Verdict::no("for a window of over 5 pixels, OpenCV's histograms are faster");
}

const bool added = add_emitter({"erode", erode, shape_compiles_quickly}) &&
                   add_emitter({"dilate", dilate, shape_compiles_quickly}) &&
                   add_emitter({"repeat_morphology", {}, too_many_iterations}) &&
                   add_emitter({"median_blur", median_blur, median_is_small});

}  // namespace
}  // namespace skerry::halide
