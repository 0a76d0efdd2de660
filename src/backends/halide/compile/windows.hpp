// Building blocks of sliding-window filters. Each filters vertically first, into a single row, and then horizontally.
// So an input that is in memory is read where it lies, and borders cost a few elements a row.

#pragma once

#include <functional>
#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// The parameter `border`.
Border border_of(const Params& params);

/// The offsets that a window covers along one axis. Its anchor is the middle, or just after it.
struct Offsets {
  static Offsets of(int length) { return {-(length / 2), length - 1 - (length / 2)}; }
  int length() const { return last - first + 1; }
  int margin() const { return std::max(-first, last); }

  int first = 0;
  int last = 0;
};

/// The element at an offset from the one that is computed.
using Tap = std::function<Expr(const Expr& offset)>;
using Combine = std::function<Expr(const Expr&, const Expr&)>;

/// Reads column `i` of pixels in memory, at offsets within `offsets` from row `y`.
Tap vertical_taps(Stages& stages, const Pixels& stored, const Border& border, Offsets offsets, const Expr& i,
                  const Expr& y);
/// Pixels like `like` from a formula in i and y.
Pixels like_pixels(const Pixels& like, int cost, const std::function<Expr(Expr i, Expr y)>& element);

/// One formula over each column of a window, and another over those results.
struct Separable {
  Offsets rows;
  Offsets columns;
  std::function<Expr(const Tap&)> vertical;
  std::function<Expr(const Tap&)> horizontal;
  /// What `vertical` gives for a column outside a constant border.
  double outside = 0;
};

Pixels filter_separably(const NodeBuilder& node, const Border& border, const Separable& filter);

/// The type that holds so many elements, combined.
using TypeOfFold = std::function<Halide::Type(int count)>;

/// Combines all the elements of a rectangle, at a cost that grows with the logarithm of its sides.
/// `may_overlap` says that taking an element twice does no harm.
Pixels fold_rectangle(const NodeBuilder& node, const Border& border, Size size, const TypeOfFold& type_of_fold,
                      const Combine& combine, bool may_overlap);

/// Combines in a balanced tree.
Expr fold(std::vector<Expr> terms, const Combine& combine);

}  // namespace skerry::halide
