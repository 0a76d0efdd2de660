// Gathers: loads from addresses that are computed for each pixel, as in a warp or a crop for a model.
//
// Filling a vector lane by lane is slow, so each piece of a row takes three loops, between which all stays in the
// first-level cache. For a bilinear sample of 8-bit BGR:
//
//   1. `locate`, in vectors, finds where each pixel's square starts, and its weights.
//   2. `gather` only moves the square's two runs, B G R B G R, into 32-bit words. Each word goes to a row of its own:
//        word 0: run 0, bytes 0-3    word 1: run 0, bytes 4-5    words 2 and 3: run 1
//   3. `mix`, in vectors again, loads 16 pixels' words at once, shifts the bytes out (`Gathered`), and mixes them.
//
// The second is a routine for AVX2. Without that, the third loads what it needs; and on a device all are plain
// formulas.

#pragma once

#include <functional>
#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// Several values for each pixel, such as its channels, or the addresses of its taps.
using Layers = std::function<std::vector<Expr>(Expr x, Expr y)>;

/// Element `index` of one of a pixel's runs, in a 32-bit type.
using Gathered = std::function<Expr(const Expr& x, const Expr& y, int run, int index)>;

/// Squares of pixels that lie inside a plane. If it has too few rows, its last stands for the rest.
struct Squares {
  Halide::ImageParam plane;
  int channels = 1;
  /// The layers of `locate` that hold their starts, in elements from the plane's.
  int first_layer = 0;
  int layers = 1;
  /// 1, 2 or 4. Each row of a square is one run.
  int side = 1;
};

/// The three loops, for an op that reads wherever a table or a map says. Its functions are of x, y and the layer.
class GatherLoops {
 public:
  static constexpr int lanes = 16;

  /// Only these columns are computed, in the rows that are `wanted`. The rest is left undefined.
  GatherLoops(Stages& stages, Columns columns, std::function<Expr(Expr y)> wanted = {});

  /// Its layers are i32. The loop is compiled twice if `choice` is defined.
  Func locate(const Layers& layers, const Expr& choice = {});
  Gathered gather(const Squares& squares);
  /// In place of both: one run of `length` elements from row y of pixels that are kept. `start` is of x.
  Gathered gather(const Pixels& kept, int length, const std::function<Expr(Expr x)>& start);
  /// Its layers have one type, and are kept for a row.
  Func mix(const Layers& layers);

 private:
  Expr first_vector() const { return columns_.first / lanes; }
  Expr vectors() const { return ((columns_.first + columns_.count + lanes - 1) / lanes) - first_vector(); }

  Stages* stages_;
  Columns columns_;
  std::function<Expr(Expr y)> wanted_;
  Func located_;
  /// The functions that are computed for each piece of a row.
  std::vector<Func> inner_;
  int work_ = 0;
};

}  // namespace skerry::halide
