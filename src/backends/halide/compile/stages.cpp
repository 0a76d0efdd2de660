#include "backends/halide/compile/stages.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "backends/halide/load/tables.hpp"

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;

/// The place inside 0 to length - 1 that stands for `at`. Its bounds follow `at`, so a strip needs only nearby rows.
Expr inside(const Expr& at, const Expr& length, Border::Mode mode) {
  const Expr last = length - 1;
  if (mode == Border::Mode::replicate || mode == Border::Mode::constant) return Halide::clamp(at, 0, last);
  const int repeated = mode == Border::Mode::reflect ? 1 : 0;
  const Expr period = Halide::max(2 * (last + repeated), 1);
  const Expr phase = at % period;
  return Halide::unsafe_promise_clamped(Halide::min(phase, period - repeated - phase),
                                        Halide::max(Halide::min(at, (2 * last) - at), 0),
                                        Halide::min(Halide::max(at, -at), last));
}

/// Walks a formula as it will be once it is inlined, as far as the buffers that it reads, and the stages, which alone
/// start out undefined.
class Formula : ir::IRGraphVisitor {
 public:
  explicit Formula(const Func& func) { func.function().accept(this); }

  int widest_bytes = 1;
  std::set<std::string> stages_read;

 private:
  using ir::IRGraphVisitor::visit;

  void visit(const ir::Cast* cast) override {
    widest_bytes = std::max(widest_bytes, cast->type.bytes());
    ir::IRGraphVisitor::visit(cast);
  }
  void visit(const ir::Call* call) override {
    if (call->call_type == ir::Call::Halide || call->call_type == ir::Call::Image)
      widest_bytes = std::max(widest_bytes, call->type.bytes());
    ir::IRGraphVisitor::visit(call);
    if (call->call_type != ir::Call::Halide || !seen_.insert(call->name).second) return;
    const ir::Function called(call->func);
    if (ir::is_undef(called.values()[0]))
      stages_read.insert(call->name);
    else
      called.accept(this);
  }

  std::set<std::string> seen_;
};

}  // namespace

Pixels with_rows_beyond(const Pixels& pixels, const Border& border) {
  const auto extended = [&](const Expr& y, const std::function<Expr(Expr)>& at_row) {
    const Expr value = at_row(inside(y, pixels.height, border.mode));
    if (border.mode != Border::Mode::constant) return value;
    return Halide::select(y >= 0 && y < pixels.height, value, saturate(value.type(), Expr(border.value)));
  };
  Pixels result = pixels.element.defined()
                      ? Pixels::by_element(pixels.width, pixels.height, pixels.channels,
                                           [&](Expr i, Expr y) {
                                             return extended(y, [&](Expr row) { return pixels.element(i, row); });
                                           })
                      : Pixels::by_pixel(pixels.width, pixels.height, [&](Expr x, Expr y) {
                          std::vector<Expr> channels(pixels.channels);
                          for (int c = 0; c < pixels.channels; ++c)
                            channels[c] = extended(y, [&](Expr row) { return pixels(x, row, c); });
                          return channels;
                        });
  result.cost = pixels.cost;
  result.lanes = pixels.lanes;
  return result;
}

Stages::Stages(Halide::Target target, Expr least_columns) : target_(target), least_columns_(std::move(least_columns)) {}

int Stages::lanes_for(const Pixels& pixels) const {
  if (pixels.lanes > 0) return pixels.lanes;
  // Two registers for each of the widest values fill the processor's pipelines; more would only spill.
  const int bytes = target_.natural_vector_size<std::uint8_t>();
  const int widest = std::max(Formula(pixels.pixel).widest_bytes, pixels.type().bytes());
  return std::min({most_lanes, bytes, 2 * bytes / widest});
}

// The loops are spelt out as an update, so that exactly the picture's columns are computed, whatever readers ask for.
// The last vector is shifted inwards, which needs no second copy of the loop's body.
Func Stages::fill(const Pixels& pixels, const std::optional<Columns>& columns, bool layered) {
  const int lanes = lanes_for(pixels);
  figures_.least_columns = std::max(figures_.least_columns, lanes);
  figures_.work += (pixels.cost + 1) * pixels.channels * std::max(1, most_lanes / lanes);

  const bool flat = pixels.element.defined() && !layered;
  const int scale = flat ? pixels.channels : 1;
  const Expr all = Halide::max(pixels.width, least_columns_) * scale;
  const Expr first = columns ? columns->first * scale : 0;
  const Expr count = columns ? columns->count * scale : all;
  const RDom r(0, flat ? 1 : pixels.channels, 0, lanes, 0, (count + lanes - 1) / lanes);
  const Expr x = Halide::min(first + (r.z * lanes), all - lanes) + r.y;

  const Var i("i");
  const Var y("y");
  Func func;
  if (layered) {
    func(i, y, Var("layer")) = Halide::undef(pixels.type());
    func(x, y, r.x) = pixels(x, y, r.x);
  } else {
    func(i, y) = Halide::undef(pixels.type());
    if (flat)
      func(x, y) = pixels.element(x, y);
    else
      func((x * pixels.channels) + r.x, y) = pixels(x, y, r.x);
  }
  func.compute_root().update().allow_race_conditions().unroll(r.x).vectorize(r.y);
  return func;
}

Pixels Stages::add_stage(const Func& func, const Pixels& pixels, Keep keep) {
  Func(func).align_bounds(func.args()[0], target_.natural_vector_size<std::uint8_t>() / pixels.type().bytes());
  stages_.push_back({func, keep});
  if (keep == Keep::strip) figures_.scratch += pixels.channels * pixels.type().bytes();
  Pixels kept =
      Pixels::by_element(pixels.width, pixels.height, pixels.channels, [&](Expr i, Expr y) { return func(i, y); });
  kept.cost = 0;
  return kept;
}

void Stages::adopt(const Func& func, Keep keep, const Pass::Figures& more) {
  stages_.push_back({func, keep});
  figures_.least_columns = std::max(figures_.least_columns, more.least_columns);
  figures_.halo += more.halo;
  figures_.scratch += more.scratch;
  figures_.work += more.work;
}

Pixels Stages::keep(const Pixels& pixels, Keep keep, const std::optional<Columns>& columns) {
  return add_stage(fill(pixels, columns, false), pixels, keep);
}

Pixels Stages::keep_with_border(const Pixels& pixels, Keep keep, const Border& border, int margin) {
  Func func = fill(pixels, {}, false);
  if (margin == 0) return add_stage(func, pixels, keep);

  const RDom r(0, pixels.channels, 0, 2, 0, margin);
  const auto column = [&](const Expr& side, const Expr& k) {
    return Halide::select(side == 0, -1 - k, pixels.width + k);
  };
  const Var y("y");
  Expr value = saturate(pixels.type(), Expr(border.value));
  if (border.mode != Border::Mode::constant) {
    // The divisions are done once, and not for each row.
    const Var side("side");
    const Var k("k");
    Func source;
    source(side, k) = inside(column(side, k), pixels.width, border.mode);
    source.compute_root();
    value = func((Halide::unsafe_promise_clamped(source(r.y, r.z), 0, pixels.width - 1) * pixels.channels) + r.x, y);
  }
  func((column(r.y, r.z) * pixels.channels) + r.x, y) = value;
  func.update(1).unroll(r.x).unroll(r.y);
  return add_stage(func, pixels, keep);
}

Func Stages::write(const Pixels& pixels, bool layered) {
  Func func = fill(pixels, {}, layered);
  func.output_buffer().dim(0).set_min(0);
  if (layered) func.output_buffer().dim(2).set_bounds(0, pixels.channels);
  return func;
}

// A stage that keeps a row goes into the loop over rows of the one stage that reads it, directly or through other such
// stages. With several readers it has to keep the strip.
Pass::Figures Stages::finish(const std::vector<Func>& outputs) {
  std::map<std::string, std::map<std::string, Func>> loops_reading;
  const auto note_reads = [&](const Func& reader, const Func& loop) {
    for (const std::string& name : Formula(reader).stages_read)
      if (name != reader.name()) loops_reading[name].emplace(loop.name(), loop);
  };
  for (const Func& output : outputs) note_reads(output, output);
  std::vector<std::pair<Func, Func>> placed;
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    const std::map<std::string, Func>& loops = loops_reading[stage->func.name()];
    if (loops.empty()) continue;
    const bool by_row = stage->keep == Keep::row && loops.size() == 1;
    if (by_row) placed.emplace_back(stage->func, loops.begin()->second);
    note_reads(stage->func, by_row ? loops.begin()->second : stage->func);
  }
  for (auto& [func, loop] : placed) func.compute_at(loop, Var("y")).hoist_storage_root();
  return figures_;
}

}  // namespace skerry::halide
