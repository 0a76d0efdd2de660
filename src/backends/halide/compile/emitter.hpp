// An op's emitter writes its result as a Halide formula of its inputs. The shortest is one line, as for `exp` in
// ops/arithmetic.cpp. Emitters choose no loops: they only say what to keep in memory, and `Stages` schedules that.

#pragma once

#include <functional>
#include <string>

#include "backends/halide/compile/reduction_loops.hpp"
#include "backends/halide/compile/stages.hpp"
#include "backends/halide/load/table_id.hpp"
#include "skerry/backend.hpp"

namespace skerry::halide {

class SweepBuilder;

/// What an op sees of its island while it writes its formula. Inputs are numbered as in the operation.
class NodeBuilder {
 public:
  NodeBuilder(SweepBuilder& sweep, int value) : sweep_(sweep), value_(value) {}

  const Operation& operation() const;
  const Params& params() const { return operation().params; }
  /// For keeping intermediate results, and for the target.
  Stages& stages() const;

  /// A plane of an image, which may be a formula.
  Pixels image(std::size_t input, int plane = 0) const;
  /// The same in memory, for an op that reads each pixel more than once.
  Pixels stored(std::size_t input, int plane = 0) const;
  /// The same, and also valid for any row, and for `margin` columns on each side.
  Pixels bordered(std::size_t input, const Border& border, int margin) const;
  /// The buffer of a plane, by x * channels + c and y, for an op that reads `anywhere`.
  Halide::ImageParam buffer(std::size_t input, int plane = 0) const;
  /// The elements of a tensor, in one dimension.
  Halide::ImageParam tensor(std::size_t input) const;
  /// Empty unless the input is known now.
  const Data& constant(std::size_t input) const;
  /// What the op's `add_tables` makes at each call, by column and row. Its extents are the call's too.
  template <class T>
  Halide::ImageParam table(TableId<T> id) const {
    return table(id.number, Halide::type_of<T>());
  }

  /// The size of a plane of the output, or of the picture in an output tensor.
  Expr width(int plane = 0) const;
  Expr height(int plane = 0) const;

  /// Whether no op of the island reads the output.
  bool is_only_written() const;
  /// The output's columns that are read, if a crop is all that reads it.
  std::optional<Columns> columns_read() const;

  /// For an op that reads `scaled`: counts the stages that `define` adds by the pixels of its source, and not its own.
  void at_source_size(const std::function<void()>& define) const;

  /// Sets the output, or its next plane.
  void emit(const Pixels& pixels) const;

  /// For reductions: the rows of the first input that this strip covers, and its part of the output tensor.
  Strip strip() const;
  void emit_partial(const Func& part, Merge merge) const;

 private:
  int argument(std::size_t input) const;
  Halide::ImageParam table(int number, Halide::Type type) const;

  SweepBuilder& sweep_;
  int value_;
};

/// Which pixels of its images an op reads for one that it gives. This decides what fuses.
enum class Reads : std::uint8_t {
  /// Those in the same place, or around it. Its images all have the size of its output.
  nearby,
  /// Rows that Halide can bound by a formula in y that only rises, or only falls.
  rows,
  /// The same, in its first image, and at about the same share of the height as the row that it gives.
  scaled,
  /// Any. Its images are in memory, whole, before it starts.
  anywhere,
};

/// How the backend `halide` computes an op.
struct Emitter {
  /// The op's `kernel_key`, which for a built-in op is its name.
  std::string op;
  std::function<void(const NodeBuilder&)> define;
  /// Without it, every use is taken.
  std::function<Verdict(const Operation&)> supports;
  /// Without it, `nearby`.
  std::function<Reads(const Operation&)> reads;
  /// For an op that gives a picture as a tensor, whose other axes have length 1.
  std::function<Layout(const Operation&)> layout;
  /// For an op that reads only some columns of its image: the first, and how many at most.
  std::function<std::pair<int, int>(const Operation&)> columns;
  /// Set it for whatever a user defines: the cache cannot tell when that changes, so it leaves such islands out.
  bool from_user = false;
};

/// It returns a value so that a static initialiser can call it.
bool add_emitter(Emitter emitter);
/// Null if there is none.
const Emitter* find_emitter(const Operation& operation);

}  // namespace skerry::halide
