#include "backends/halide/compile/device/stages.hpp"

#include <sstream>

#include "backends/halide/compile/device/pointwise.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;

using Formula = std::function<Expr(const Expr& x, const Expr& y, const Expr& c)>;

/// The place that stands for `at`. Only the few threads at the edge pay for the division.
Expr inside_with_fast_path(const Expr& at, const Expr& length, Border::Mode mode) {
  if (mode == Border::Mode::replicate || mode == Border::Mode::constant) return inside(at, length, mode);
  const Expr place = ir::Call::make(at.type(), ir::Call::if_then_else,
                                    {at >= 0 && at < length, at, inside(at, length, mode)}, ir::Call::PureIntrinsic);
  return Halide::unsafe_promise_clamped(place, 0, length - 1);
}

/// Pixels like `like` from a formula that holds for any column: a kernel of their own, or else part of their readers.
Pixels make_stage(const Pixels& like, bool in_memory, const Formula& formula) {
  const Var x("x");
  const Var y("y");
  const Var c("c");
  Func stage;
  stage(c, x, y) = formula(x, y, c);
  if (in_memory)
    spread_over_threads(stage.compute_root().bound(c, 0, like.channels).unroll(c), x, y, like.width * like.height);
  Pixels pixels{.width = like.width, .height = like.height, .channels = like.channels};
  pixels.pixel(x, y, c) = stage(c, x, y);
  pixels.element(x, y) = stage(x % like.channels, x / like.channels, y);
  pixels.cost = in_memory ? 0 : std::max(like.cost, 1);
  return pixels;
}

Func write_together(std::span<const Stages::Output> outputs) {
  const Var i("i");
  const Var x("x");
  const Var y("y");
  const Var c("c");
  const Pixels& first = outputs.front().pixels;
  const bool layered = outputs.front().layered;
  const int channels = first.channels;
  std::vector<Expr> values;
  for (const Stages::Output& output : outputs)
    values.push_back(layered ? output.pixels(x, y, c) : output.pixels(i / channels, y, i % channels));
  Func func;
  if (layered) {
    func(x, y, c) = Halide::Tuple(values);
    func.bound(x, 0, first.width).bound(c, 0, channels).reorder(c, x, y);
  } else {
    func(i, y) = Halide::Tuple(values);
    func.bound(i, 0, first.width * channels).split(i, x, c, channels, Halide::TailStrategy::RoundUp);
  }
  // The other buffers take their bounds from the first.
  for (int d = 0; d < func.dimensions(); ++d) func.output_buffers().front().dim(d).set_min(0);
  spread_over_threads(func.bound(y, 0, first.height).unroll(c), x, y, first.width * first.height);
  return func;
}

}  // namespace

Size block_shape() {
  const char* text = std::getenv("SKERRY_DEVICE_BLOCK");
  // A warp reads one row, and every device can run this many threads in a block.
  if (text == nullptr || *text == '\0') return {32, 8};
  constexpr int most_threads = 1024;
  Size shape{0, 0};
  char times = 0;
  std::istringstream(text) >> shape.width >> times >> shape.height;
  if (times != 'x' || shape.width < 1 || shape.height < 1 || shape.width > most_threads / shape.height)
    refuse("SKERRY_DEVICE_BLOCK is '{}'; give columns and rows of at most {} threads, as in 64x4", text, most_threads);
  return shape;
}

// A card starts blocks more slowly than a light kernel ends them, so it gets no more threads than keep it full.
void spread_over_threads(Halide::Stage stage, const Var& x, const Var& y, const Expr& points) {
  constexpr int enough_threads = 400'000;
  constexpr int most_rows = 8;
  const auto [block_columns, block_rows] = block_shape();
  const Var row("row");
  const Var block_x("block_x");
  const Var thread_x("thread_x");
  const Var thread_y("thread_y");
  const Var block_y("block_y");
  const Expr rows = ir::simplify(Halide::clamp(points / enough_threads, 1, most_rows));
  stage.split(x, block_x, thread_x, block_columns, Halide::TailStrategy::GuardWithIf)
      .split(y, y, row, rows, Halide::TailStrategy::GuardWithIf)
      .split(y, block_y, thread_y, block_rows, Halide::TailStrategy::GuardWithIf)
      .reorder(row, thread_x, thread_y, block_x, block_y)
      .gpu_blocks(block_x, block_y)
      .gpu_threads(thread_x, thread_y)
      .never_partition_all();
}

// What the processor keeps for a row, it keeps for the sake of its vectors. A thread has registers for that.
Pixels DeviceStages::keep(const Pixels& pixels, Keep keep, const std::optional<Columns>& /*columns*/) {
  return make_stage(pixels, keep != Keep::row, [&](const Expr& x, const Expr& y, const Expr& c) {
    return pixels(Halide::clamp(x, 0, pixels.width - 1), y, c);
  });
}

std::vector<Pixels> DeviceStages::keep_together(const std::vector<Pixels>& group, Keep keep, const Border& border,
                                                int margin) {
  std::vector<Pixels> all;
  all.reserve(group.size());
  for (const Pixels& pixels : group)
    all.push_back(make_stage(pixels, margin > 0 || keep != Keep::row, [&](const Expr& x, const Expr& y, const Expr& c) {
      Expr value = pixels(inside_with_fast_path(x, pixels.width, border.mode), y, c);
      if (border.mode != Border::Mode::constant) return value;
      return Halide::select(x >= 0 && x < pixels.width, value, saturate(value.type(), Expr(border.value)));
    }));
  return all;
}

Func DeviceStages::reflection(std::vector<Reflection>& /*known*/, const Expr& length, Border::Mode mode,
                              const std::function<Expr(Expr)>& place) {
  const Var k("k");
  Func reflected;
  reflected(k) = inside_with_fast_path(place(k), length, mode);
  return reflected;
}

// Outputs of one shape share a kernel, and so whatever their formulas have in common.
std::vector<Func> DeviceStages::write(const std::vector<Output>& outputs) {
  std::vector<Func> kernels;
  for (auto first = outputs.begin(); first != outputs.end();) {
    const auto last = std::find_if(first, outputs.end(), [&](const Output& it) { return !first->has_shape_of(it); });
    // Halide fails on vectors of strict comparisons in OpenCL C.
    const bool may_have_vectors = last == first + 1 && target().has_feature(Halide::Target::CUDA);
    const std::optional<Func> pointwise = may_have_vectors ? write_pointwise(*first) : std::nullopt;
    kernels.push_back(pointwise ? *pointwise : write_together({first, last}));
    first = last;
  }
  return kernels;
}

// A sweep without work or scratch is not cut into strips.
std::map<int, Sweep::Tiling> DeviceStages::finish(const std::vector<Func>& /*outputs*/) { return {}; }

}  // namespace skerry::halide
