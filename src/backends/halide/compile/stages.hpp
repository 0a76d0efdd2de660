// Schedules. A formula is inlined into its readers unless an emitter keeps it; it is then a stage, with a loop and a
// buffer of its own. For convert_color -> gaussian_blur (5x5) -> threshold, one strip becomes:
//
//   for y in the strip, and 2 rows above and below:
//     gray[y][:] = convert_color(in[y][:])          Keep::strip, since the blur reads five rows of it
//   for y in the strip:
//     row[:] = vertical blur of gray[y-2..y+2][:]   Keep::row
//     row[-2], row[-1], row[w], row[w+1] = border
//     out[y][:] = threshold(horizontal blur of row)
//
// Every loop computes whole vectors, and has no scalar tail. On a row of 70 elements with 32 lanes, the last vector is
// shifted inwards: they start at 0, 32 and 38.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "backends/halide/compile/pixels.hpp"
#include "backends/halide/load/island_code.hpp"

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

/// The index within 0 to length - 1 that the border mode maps `at` to.
Expr inside(const Expr& at, const Expr& length, Border::Mode mode);

/// The same pixels, with the border's rows above and below them.
Pixels with_vertical_border(const Pixels& pixels, const Border& border);

/// The loops of one sweep. Everything that depends on the kind of processor is here: ops only write formulas, and say
/// what to keep. `DeviceStages` makes kernels for a device from the same calls.
class Stages {
 public:
  /// An output of the sweep: interleaved, or else with a layer for each channel.
  struct Output {
    Pixels pixels;
    bool layered = false;
    /// Whether no other op of the island reads it.
    bool only_written = false;

    bool has_shape_of(const Output& other) const;
  };

  Stages(Halide::Target target, Expr min_columns);
  virtual ~Stages() = default;

  const Halide::Target& target() const { return target_; }
  /// Then there are no vectors, and no stage can have loops of its own.
  bool on_device() const { return target_.has_gpu_feature(); }

  /// Computes pixels into memory: all columns, or at least those given. A reader's x must have bounds that Halide can
  /// see, so clamp one that comes from a table.
  virtual Pixels keep(const Pixels& pixels, Keep keep, const std::optional<Columns>& columns = {});
  /// The same, with `margin` columns of border on each side.
  Pixels keep_with_border(const Pixels& pixels, Keep keep, const Border& border, int margin);
  /// The same for several of one shape and type. One loop computes them, and only once what they have in common.
  virtual std::vector<Pixels> keep_together(const std::vector<Pixels>& group, Keep keep, const Border& border = {},
                                            int margin = 0);
  /// Places a stage that has loops of its own, of which the one over rows is `Var("y")`. `more` is what it adds to the
  /// sweep.
  void adopt(const Func& func, Keep keep, const Sweep::Tiling& more);
  /// The same for one that has no such loop, and so needs all its input at once.
  void adopt_block(const Func& func, Keep keep, const Sweep::Tiling& more);
  /// Notes that a strip needs this many rows more than it gives.
  void add_halo(int rows) { halo_ += rows; }
  int halo() const { return halo_; }
  /// Counts the memory and the work of the stages that follow for each pixel of this value of the island.
  void count_for(int value) { counted_ = value; }
  int counted() const { return counted_; }

  /// The row that stands for `row`, which may be outside the picture and lies between `least` and `most`.
  Expr row_inside(const Expr& row, const Expr& least, const Expr& most, const Expr& height, const Border& border);

  /// The lanes of the vectors for a formula whose widest values have this size.
  int lanes_for_widest(int bytes) const;
  /// For a loop over `pixels` at `cost` for each element: the columns that exist, which are at least `lanes`.
  Expr whole_vectors(const Pixels& pixels, int lanes, int cost);

  /// Functions whose buffers, in order, are these outputs.
  virtual std::vector<Func> write(const std::vector<Output>& outputs);

  /// Places the stages in the loops of these outputs. The result has the memory and the work that were counted for each
  /// value.
  virtual std::map<int, Sweep::Tiling> finish(const std::vector<Func>& outputs);
  /// The widest vector.
  int widest() const { return widest_; }

 protected:
  /// A table from indices outside a picture to those inside, computed once for all stages.
  struct Reflection {
    Expr length;
    Border::Mode mode;
    Func inside;
  };

 private:
  struct Stage {
    Func func;
    Keep keep;
    /// For each pixel of the value `counted`. These count only if something reads the stage.
    int counted = 0;
    int bytes = 0;
    int work = 0;
  };

  virtual Func reflection(std::vector<Reflection>& known, const Expr& length, Border::Mode mode,
                          const std::function<Expr(Expr)>& place);
  int work_for(const Pixels& pixels) const;
  int lanes_for(const Pixels& pixels) const;
  /// The group becomes the layers of one function, or else its several values.
  Func fill(const std::vector<Pixels>& group, const std::optional<Columns>& columns, bool layered);
  std::vector<Pixels> add_stage(const Func& func, const std::vector<Pixels>& group, Keep keep);

  Halide::Target target_;
  Expr min_columns_;
  std::vector<Stage> stages_;
  std::set<std::string> names_;
  std::set<std::string> blocks_;
  std::vector<Reflection> rows_;
  std::vector<Reflection> columns_;
  int widest_ = 1;
  int halo_ = 0;
  int counted_ = 0;
  std::map<int, Sweep::Tiling> loads_;
};

}  // namespace skerry::halide
