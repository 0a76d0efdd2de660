// Gathers: loads from addresses that are computed for each pixel, as in a warp or a resize.
//
// Filling a vector lane by lane is slow, so each row takes three loops. For a bilinear sample of 8-bit BGR:
//
//   1. `compute`, in vectors, finds where each pixel's two runs start: one in each source row, B G R B G R.
//   2. `gather`, in scalar code, only moves those 12 bytes, into three 32-bit words. Each word goes to a row of its
//   own:
//        word 0: run 0, bytes 0-3    word 1: run 0, bytes 4-5, and run 1, bytes 4-5    word 2: run 1, bytes 0-3
//   3. `compute`, in vectors again, loads 16 pixels' words at once, shifts the bytes out (`Gathered`), and mixes them.
//
// On a device each thread loads what it needs, so all three are plain formulas.

#pragma once

#include <functional>
#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// Several values for each pixel, such as its channels, or the addresses of its taps.
using Layers = std::function<std::vector<Expr>(Expr x, Expr y)>;

/// A number in the first row of a table, in a form that Halide can use in the bounds of a loop.
Expr table_entry(const Halide::ImageParam& table, int index);

/// What the op's `source_columns_table` says of this plane.
Columns source_columns(const NodeBuilder& node, int plane);

/// `row`, which comes from a table for output row `y`, with the bounds that this row line gives it.
Expr near_row_line(const Halide::ImageParam& line, const Expr& row, const Expr& y);

/// For each pixel of a row, a few runs of neighbouring elements of a plane, copied side by side.
class Gathered {
 public:
  /// Element `index` of a run, in a 32-bit type.
  Expr operator()(const Expr& x, const Expr& y, int run, int index) const;

 private:
  friend class RowStages;
  struct Place {
    int word;
    int shift;
  };

  /// On a device, which needs no copy.
  std::function<Expr(const Expr& x, const Expr& y, int run, int index)> direct_;
  Func words_;
  Halide::Type type_;
  int length_ = 0;
  std::vector<Place> places_;
};

/// Stages that hold one row of several layers, for ops that read wherever a table or a map says.
class RowStages {
 public:
  static constexpr int lanes = 16;
  /// Whether any of the columns `first` to `first + lanes - 1` of row `y` is needed. The rest is left undefined.
  using Wanted = std::function<Expr(Expr first, Expr y)>;

  RowStages(Stages& stages, Expr width, Wanted wanted = {});

  /// A function of x, y and the layer. The layers have one type. The loop is compiled twice if `choice` is defined.
  Func compute(const Layers& layers, const Expr& choice = {}) const;
  /// `starts` gives each run's first element, counted from the plane's start; all `length` must lie inside the plane.
  Gathered gather(const Halide::ImageParam& plane, int length, const Layers& starts) const;
  /// The same from row y of pixels that are kept, with starts counted from that row's.
  Gathered gather(const Pixels& kept, int length, const Layers& starts) const;

 private:
  using Element = std::function<Expr(Expr index, Expr y)>;
  Gathered gather(Halide::Type type, const Element& source, const Expr& end, int length, const Layers& starts) const;
  Func define(const Layers& layers, RDom& r, bool scalar = false) const;

  Stages* stages_;
  Expr width_;
  Wanted wanted_;
};

}
