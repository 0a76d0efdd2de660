#include "backends/halide/compile/gather.hpp"

#include <algorithm>
#include <bit>

#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/load/tables.hpp"

namespace skerry::halide {
namespace {

constexpr int vectors_in_piece = 32;

const Var x("x");
const Var y("y");
const Var layer("layer");

Expr element_in(const Expr& word, Halide::Type type, int shift) {
  if (type.bits() == 32) return Halide::reinterpret(type, word);
  const int spare = 32 - type.bits();
  if (type.is_int()) return Halide::reinterpret<int>(word << (spare - shift)) >> spare;
  return Halide::reinterpret<int>((word >> shift) & ((1 << type.bits()) - 1));
}

Gathered loaded_directly(const Squares& squares, const Func& located, bool padded) {
  return [=](const Expr& column, const Expr& row, int run, int index) {
    const Halide::ImageParam& plane = squares.plane;
    const Expr stride = plane.dim(1).stride();
    const Expr start = located(column, row, squares.first_layer + (run / squares.side)) +
                       (Halide::min(run % squares.side, plane.height() - 1) * stride);
    // Only the processor pads a picture that is narrower than a square. Elsewhere its last column stands for the rest.
    const Expr last = plane.width() - squares.channels + (index % squares.channels);
    const Expr within = padded || index < squares.channels ? Expr(index) : Halide::min(index, last);
    const Expr element = plane(Halide::unsafe_promise_clamped(start, 0, stride * plane.height()) + within, 0);
    return plane.type().bits() == 32 ? element : Halide::cast<int>(element);
  };
}

}  // namespace

GatherLoops::GatherLoops(Stages& stages, Columns columns, std::function<Expr(Expr)> wanted)
    : stages_(&stages), columns_(std::move(columns)), wanted_(std::move(wanted)) {}

Func GatherLoops::locate(const Layers& layers, const Expr& choice) {
  const std::vector<Expr> values = layers(x, y);
  located_(x, y, layer) = Halide::mux(layer, values);
  if (stages_->on_device()) return located_;
  located_.bound(layer, 0, static_cast<int>(values.size()))
      .align_bounds(x, lanes)
      .reorder(layer, x)
      .unroll(layer)
      .vectorize(x, lanes, Halide::TailStrategy::RoundUp)
      .never_partition_all();
  if (choice.defined()) located_.specialize(choice);
  inner_.push_back(located_);
  work_ += 16 * static_cast<int>(values.size());
  return located_;
}

Gathered GatherLoops::gather(const Squares& squares) {
  const Halide::Type type = squares.plane.type();
  const int words = ((squares.side * squares.channels * type.bytes()) + 3) / 4;
  work_ += 16 * squares.layers * squares.side * words;
  if (!has_avx2(stages_->target())) return loaded_directly(squares, located_, !stages_->on_device());

  Func moved =
      routine_stage("skerry_gather_avx2",
                    {squares.plane, squares.channels, located_, squares.first_layer, squares.layers, squares.side},
                    Halide::UInt(32), {x, y, layer}, located_(x, y, 0) + Halide::cast<int>(squares.plane(0, 0)));
  inner_.push_back(moved.bound(layer, 0, squares.layers * squares.side * words));
  return [=](const Expr& column, const Expr& row, int run, int index) {
    const int bit = index * type.bits();
    return element_in(moved(column, row, (run * words) + (bit / 32)), type, bit % 32);
  };
}

// A stage has room past its last column, so a whole run moves in short vectors.
Gathered GatherLoops::gather(const Pixels& kept, int length, const std::function<Expr(Expr)>& start) {
  const int bits = kept.type().bits();
  const int in_word = 32 / bits;
  const int words = (length + in_word - 1) / in_word;
  // Halide loads every fourth word by shuffling, and words that lie further apart one by one.
  const auto part = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(words, 4))));
  RDom r(0, part, 0, (words + part - 1) / part, 0, lanes, first_vector(), vectors());
  if (wanted_) r.where(wanted_(y));
  // If iterations that are unrolled together took neighbours, LLVM would build a vector from them lane by lane.
  constexpr int unrolled = 2;
  const Expr column = (r.w * lanes) + (r.z / unrolled) + (r.z % unrolled * (lanes / unrolled));
  const Expr first =
      Halide::unsafe_promise_clamped(start(column), 0, kept.width * kept.channels) + (((r.y * part) + r.x) * in_word);
  std::vector<Expr> elements(in_word);
  for (int k = 0; k < in_word; ++k) elements[k] = Halide::reinterpret(Halide::UInt(bits), kept.element(first + k, y));
  Func moved;
  moved(x, y, layer) = Halide::undef<std::uint32_t>();
  moved((column * part) + r.x, y, r.y) = in_word == 1 ? elements[0] : Halide::concat_bits(elements);
  moved.compute_root().update().allow_race_conditions().never_partition_all();
  moved.update().vectorize(r.x).unroll(r.y).unroll(r.z, unrolled);
  stages_->adopt(moved, Keep::row, {.min_columns = lanes, .work = 16 * words});
  return [=, type = kept.type()](const Expr& at, const Expr& row, int /*run*/, int index) {
    const int word = index / in_word;
    return element_in(moved((at * part) + (word % part), row, word / part), type, index % in_word * bits);
  };
}

Func GatherLoops::mix(const Layers& layers) {
  const std::vector<Expr> values = layers(x, y);
  const auto count = static_cast<int>(values.size());
  Func formula;
  formula(x, y, layer) = Halide::mux(layer, values);
  if (stages_->on_device()) return formula;

  // The pieces are equally long, and the last overlaps the one before it.
  const Expr pieces = (vectors() + vectors_in_piece - 1) / vectors_in_piece;
  const Expr length = Halide::clamp((vectors() + pieces - 1) / Halide::max(pieces, 1), 1, vectors_in_piece);
  RDom r(0, count, 0, lanes, 0, length, 0, pieces);
  if (wanted_) r.where(wanted_(y));
  const Expr column =
      ((first_vector() + Halide::max(Halide::min(r.w * length, vectors() - length), 0) + r.z) * lanes) + r.y;
  Func mixed;
  mixed(x, y, layer) = Halide::undef(formula.type());
  mixed(column, y, r.x) = formula(column, y, r.x);
  mixed.compute_root().align_bounds(x, max_lanes);
  mixed.update().allow_race_conditions().unroll(r.x).vectorize(r.y).never_partition_all();
  for (Func& func : inner_) func.compute_at(mixed, r.w).hoist_storage_root();
  stages_->adopt(mixed, Keep::row, {.min_columns = lanes, .work = work_ + (16 * count)});
  return mixed;
}

}  // namespace skerry::halide
