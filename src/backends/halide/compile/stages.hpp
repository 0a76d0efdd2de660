#pragma once

#include <optional>
#include <vector>

#include "backends/halide/compile/pixels.hpp"
#include "backends/halide/load/program.hpp"

namespace skerry::halide {

/// How much of a picture is in memory at a time.
enum class Keep : std::uint8_t {
  /// The rows that a strip needs, for readers that look up or down.
  strip,
  /// One row, which stays in the first-level cache, for readers that look only along it.
  row,
  /// The same, for readers that take each element several times.
  window,
};

/// What lies outside a picture, with OpenCV's meanings.
struct Border {
  enum class Mode : std::uint8_t { reflect_101, reflect, replicate, constant, wrap };

  Mode mode = Mode::reflect_101;
  double value = 0;

  bool operator==(const Border&) const = default;
};

/// The columns `first` to `first + count - 1`.
struct Columns {
  Expr first;
  Expr count;
};

/// The place inside 0 to length - 1 that stands for `at`.
Expr inside(const Expr& at, const Expr& length, Border::Mode mode);

/// The same pixels, but that any row may be asked for.
Pixels with_rows_beyond(const Pixels& pixels, const Border& border);

/// The loops of one pass. Everything that depends on the kind of processor is here: ops only write formulas, and say
/// what to keep. `DeviceStages` answers the same calls with kernels for a device.
class Stages {
 public:
  /// An output of the pass: interleaved, or else with a layer for each channel.
  struct Output {
    Pixels pixels;
    bool layered = false;
  };

  Stages(Halide::Target target, Expr least_columns);
  virtual ~Stages() = default;

  const Halide::Target& target() const { return target_; }
  /// Then there are no vectors, and no stage can have loops of its own.
  bool on_device() const { return target_.has_gpu_feature(); }

  /// Computes pixels into memory: all columns, or at least those given. A reader's x must have bounds that Halide can
  /// see, so clamp one that comes from a table.
  virtual Pixels keep(const Pixels& pixels, Keep keep, const std::optional<Columns>& columns = {});
  /// The same, with `margin` columns of border on each side.
  virtual Pixels keep_with_border(const Pixels& pixels, Keep keep, const Border& border, int margin);
  /// Places a stage that has loops of its own: an undefined function whose first update runs over `Var("y")`. `more` is
  /// what it adds to the pass.
  void adopt(const Func& func, Keep keep, const Pass::Figures& more);
  /// Notes that a strip needs this many rows more than it gives.
  void add_halo(int rows) { figures_.halo += rows; }
  int halo() const { return figures_.halo; }

  /// The row that stands for `row`, which may be outside the picture and lies between `least` and `most`.
  Expr row_inside(const Expr& row, const Expr& least, const Expr& most, const Expr& height, const Border& border);

  /// The lanes of the vectors for a formula whose widest values have this size.
  int lanes_for_widest(int bytes) const;
  /// For a loop over `pixels` at `cost` for each element: the columns that exist, which are at least `lanes`.
  Expr whole_vectors(const Pixels& pixels, int lanes, int cost);

  /// Functions whose buffers, in order, are these outputs.
  virtual std::vector<Func> write(const std::vector<Output>& outputs);

  /// Places the stages in the loops of these outputs.
  virtual Pass::Figures finish(const std::vector<Func>& outputs);

 protected:
  /// The places that stand for those outside a picture, worked out once for all stages.
  struct Reflection {
    Expr length;
    Border::Mode mode;
    Func inside;
  };

 private:
  struct Stage {
    Func func;
    Keep keep;
    /// For each pixel. These count only if something reads the stage.
    int bytes = 0;
    int work = 0;
  };

  virtual Func reflection(std::vector<Reflection>& known, const Expr& length, Border::Mode mode,
                          const std::function<Expr(Expr)>& place);
  int work_for(const Pixels& pixels) const;
  int lanes_for(const Pixels& pixels) const;
  Func fill(const Pixels& pixels, const std::optional<Columns>& columns, bool layered);
  Pixels add_stage(const Func& func, const Pixels& pixels, Keep keep);

  Halide::Target target_;
  Expr least_columns_;
  std::vector<Stage> stages_;
  std::vector<Reflection> rows_;
  std::vector<Reflection> columns_;
  Pass::Figures figures_;
};

}  // namespace skerry::halide
