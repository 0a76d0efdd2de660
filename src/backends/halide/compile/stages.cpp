#include "backends/halide/compile/stages.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "backends/halide/compile/last_vector.hpp"
#include "backends/halide/load/tables.hpp"

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;

bool reflects(Border::Mode mode) { return mode == Border::Mode::reflect || mode == Border::Mode::reflect_101; }

/// Tells Halide where the reflections of rows `least` to `most` lie, so that a strip needs only nearby rows.
Expr within_reflections(const Expr& row, const Expr& least, const Expr& most, const Expr& height) {
  return Halide::unsafe_promise_clamped(row, Halide::max(Halide::min(least, (2 * (height - 1)) - most), 0),
                                        Halide::min(Halide::max(most, -least), height - 1));
}

/// Element i of row y of a function that may have layers.
Halide::FuncRef in_layer(const Func& func, const Expr& i, const Expr& y, const Expr& layer) {
  return func.dimensions() == 3 ? func(i, y, layer) : func(i, y);
}

std::vector<Pixels> channels_of(const Pixels& pixels) {
  std::vector<Pixels> all;
  for (int c = 0; c < pixels.channels; ++c) {
    Pixels& one = all.emplace_back(
        Pixels::by_pixel(pixels.width, pixels.height, [&](Expr x, Expr y) { return std::vector{pixels(x, y, c)}; }));
    one.lanes = pixels.lanes;
  }
  return all;
}

/// Walks a formula and all that is inlined into it. It stops at buffers and at stages.
class InlinedFormula : ir::IRGraphVisitor {
 public:
  InlinedFormula(const Func& func, const std::set<std::string>& stages) : stages_(stages) {
    if (func.is_extern())
      func.function().extern_definition_proxy_expr().accept(this);
    else
      func.function().accept(this);
  }

  int widest_bytes = 1;
  std::set<std::string> stages_read;

 private:
  using ir::IRGraphVisitor::visit;

  void visit(const ir::Cast* cast) override {
    // What is the same for all columns takes no vector.
    if (cast->type.bytes() > widest_bytes && ir::expr_uses_var(cast, "x")) widest_bytes = cast->type.bytes();
    ir::IRGraphVisitor::visit(cast);
  }
  void visit(const ir::Call* call) override {
    if (call->type.bytes() > widest_bytes && ir::expr_uses_var(call, "x")) widest_bytes = call->type.bytes();
    ir::IRGraphVisitor::visit(call);
    if (call->call_type != ir::Call::Halide || !seen_.insert(call->name).second) return;
    if (stages_.contains(call->name))
      stages_read.insert(call->name);
    else
      ir::Function(call->func).accept(this);
  }

  const std::set<std::string>& stages_;
  std::set<std::string> seen_;
};

}  // namespace

Expr inside(const Expr& at, const Expr& length, Border::Mode mode) {
  if (mode == Border::Mode::wrap) return at % Halide::max(length, 1);
  if (!reflects(mode)) return Halide::clamp(at, 0, length - 1);
  const int repeated = mode == Border::Mode::reflect ? 1 : 0;
  const Expr period = Halide::max(2 * (length - 1 + repeated), 1);
  const Expr phase = at % period;
  return Halide::min(phase, period - repeated - phase);
}

Pixels with_vertical_border(const Pixels& pixels, const Border& border) {
  const auto extended = [&](const Expr& y, const std::function<Expr(Expr)>& at_row) {
    const Expr row = inside(y, pixels.height, border.mode);
    Expr value = at_row(reflects(border.mode) ? within_reflections(row, y, y, pixels.height) : row);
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
  result.cost = std::max(pixels.cost, 1);
  result.lanes = pixels.lanes;
  return result;
}

Stages::Stages(Halide::Target target, Expr min_columns) : target_(target), min_columns_(std::move(min_columns)) {}

// Two registers for each of the widest values fill the processor's pipelines; more would only spill.
int Stages::lanes_for_widest(int bytes) const {
  const int in_register = target_.natural_vector_size<std::uint8_t>();
  return std::min({max_lanes, in_register, 2 * in_register / bytes});
}

int Stages::lanes_for(const Pixels& pixels) const {
  constexpr int unrolled = 8;
  if (pixels.scalar) return unrolled;
  if (pixels.lanes > 0) return pixels.lanes;
  const InlinedFormula formula(pixels.element.defined() ? pixels.element : pixels.pixel, names_);
  return lanes_for_widest(std::max(formula.widest_bytes, pixels.type().bytes()));
}

int Stages::work_for(const Pixels& pixels) const {
  return (pixels.cost + 1) * pixels.channels * std::max(1, max_lanes / (pixels.scalar ? 1 : lanes_for(pixels)));
}

Expr Stages::whole_vectors(const Pixels& pixels, int lanes, int cost) {
  widest_ = std::max(widest_, lanes);
  loads_[counted_].work += cost * pixels.channels * std::max(1, max_lanes / lanes);
  // `lanes` changes nothing here, but shows Halide that no vector starts before column 0.
  return Halide::max(pixels.width, min_columns_, lanes);
}

Func Stages::reflection(std::vector<Reflection>& known, const Expr& length, Border::Mode mode,
                        const std::function<Expr(Expr)>& place) {
  for (const Reflection& other : known)
    if (other.mode == mode && ir::equal(other.length, length)) return other.inside;
  const Var k("k");
  Func table;
  table(k) = inside(place(k), length, mode);
  known.push_back({length, mode, table.compute_root()});
  return table;
}

Expr Stages::row_inside(const Expr& row, const Expr& least, const Expr& most, const Expr& height,
                        const Border& border) {
  if (!reflects(border.mode)) return inside(row, height, border.mode);
  return within_reflections(reflection(rows_, height, border.mode, std::identity())(row), least, most, height);
}

// The loops are spelt out as an update, so that exactly the picture's columns are computed, whatever readers ask for.
Func Stages::fill(const std::vector<Pixels>& group, const std::optional<Columns>& columns, bool layered) {
  const Pixels& like = group.front();
  const bool flat = std::ranges::all_of(group, [](const Pixels& it) { return it.element.defined(); });
  const int scale = flat ? like.channels : 1;
  int lanes = max_lanes;
  for (const Pixels& pixels : group) lanes = std::min(lanes, lanes_for(pixels));
  const Expr last = (whole_vectors(like, lanes, 0) * scale) - lanes;
  const Expr first = columns ? Halide::max(columns->first, 0) * scale : 0;
  const Expr vectors = ((columns ? columns->count * scale : last + lanes) + lanes - 1) / lanes;
  const RDom r(0, flat ? 1 : like.channels, 0, layered ? static_cast<int>(group.size()) : 1, 0, lanes, 0, vectors);
  const Expr x = vector_start(r.w, first, last, lanes) + r.z;

  const Var i("i");
  const Var y("y");
  std::vector<Expr> undefined;
  std::vector<Expr> values;
  for (const Pixels& pixels : group) {
    undefined.push_back(Halide::undef(pixels.type()));
    values.push_back(flat ? Expr(pixels.element(x, y)) : pixels(x, y, r.x));
  }
  const Expr element = flat ? x : (x * like.channels) + r.x;
  Func func;
  if (layered) {
    func(i, y, Var("layer")) = undefined[0];
    func(element, y, r.y) = Halide::mux(r.y, values);
  } else {
    func(i, y) = Halide::Tuple(undefined);
    func(element, y) = Halide::Tuple(values);
  }
  func.compute_root().update().allow_race_conditions().unroll(r.x).unroll(r.y);
  if (like.scalar)
    func.update().unroll(r.z);
  else
    func.update().vectorize(r.z);
  return func;
}

std::vector<Pixels> Stages::add_stage(const Func& func, const std::vector<Pixels>& group, Keep keep) {
  Func(func).align_bounds(func.args()[0], target_.natural_vector_size<std::uint8_t>() / group[0].type().bytes());
  Stage& stage = stages_.emplace_back(Stage{func, keep, counted_});
  names_.insert(func.name());
  std::vector<Pixels> all;
  for (int k = 0; const Pixels& pixels : group) {
    stage.bytes += pixels.channels * pixels.type().bytes();
    stage.work += work_for(pixels);
    Pixels& kept = all.emplace_back(Pixels::by_element(
        pixels.width, pixels.height, pixels.channels, [&](Expr i, Expr y) -> Expr { return in_layer(func, i, y, k); }));
    if (group.size() == 1) kept.memory = func;
    kept.cost = keep == Keep::strip ? 0 : 1;
    ++k;
  }
  return all;
}

void Stages::adopt(const Func& func, Keep keep, const Sweep::Tiling& more) {
  stages_.push_back({func, keep, counted_, more.scratch, more.work});
  names_.insert(func.name());
  widest_ = std::max(widest_, more.min_columns);
  halo_ += more.halo;
}

void Stages::adopt_block(const Func& func, Keep keep, const Sweep::Tiling& more) {
  adopt(func, keep, more);
  blocks_.insert(func.name());
}

Pixels Stages::keep(const Pixels& pixels, Keep keep, const std::optional<Columns>& columns) {
  return add_stage(fill({pixels}, columns, false), {pixels}, keep)[0];
}

Pixels Stages::keep_with_border(const Pixels& pixels, Keep keep, const Border& border, int margin) {
  return keep_together({pixels}, keep, border, margin)[0];
}

std::vector<Pixels> Stages::keep_together(const std::vector<Pixels>& group, Keep keep, const Border& border,
                                          int margin) {
  Func func = fill(group, {}, group.size() > 1);
  if (margin == 0) return add_stage(func, group, keep);

  const Pixels& pixels = group.front();
  // Outside columns are numbered outwards, left and right in turn.
  const auto column = [&](const Expr& k) { return Halide::select(k % 2 == 0, -1 - (k / 2), pixels.width + (k / 2)); };
  const RDom r(0, pixels.channels, 0, 2, 0, margin, 0, static_cast<int>(group.size()));
  const Expr k = (2 * r.z) + r.y;
  const Var y("y");
  Expr source = Halide::select(r.y == 0, 0, pixels.width - 1);
  if (reflects(border.mode) || border.mode == Border::Mode::wrap)
    source =
        Halide::unsafe_promise_clamped(reflection(columns_, pixels.width, border.mode, column)(k), 0, pixels.width - 1);
  in_layer(func, (Halide::select(r.y == 0, -1 - r.z, pixels.width + r.z) * pixels.channels) + r.x, y, r.w) =
      border.mode == Border::Mode::constant ? saturate(pixels.type(), Expr(border.value))
                                            : Expr(in_layer(func, (source * pixels.channels) + r.x, y, r.w));
  func.update(1).unroll(r.x).unroll(r.y);
  return add_stage(func, group, keep);
}

bool Stages::Output::has_shape_of(const Output& other) const {
  return layered == other.layered && pixels.channels == other.pixels.channels &&
         ir::equal(pixels.width, other.pixels.width) && ir::equal(pixels.height, other.pixels.height);
}

std::vector<Func> Stages::write(const std::vector<Output>& outputs) {
  // More streams than this in one loop would outrun the prefetcher.
  constexpr std::size_t max_together = 4;
  // A block is computed for just what is asked of it, so it can go straight to the output.
  const auto is_block = [&](const Output& output) {
    const Halide::ExternFuncArgument& memory = output.pixels.memory;
    return output.only_written && memory.is_func() && blocks_.contains(ir::Function(memory.func).name());
  };
  // Halide may fail to interleave the channels of several outputs in one loop.
  const auto may_share = [&](const Output& it) { return it.pixels.element.defined() && !it.layered && !is_block(it); };
  std::vector<Func> funcs;
  for (auto next = outputs.begin(); next != outputs.end();) {
    const Output& first = *next++;
    std::vector<Pixels> group{first.pixels};
    while (next != outputs.end() && group.size() < max_together && may_share(first) && may_share(*next) &&
           next->has_shape_of(first))
      group.push_back(next++->pixels);
    for (const Pixels& pixels : group) loads_[counted_].work += work_for(pixels) * (is_block(first) ? 8 : 1);
    if (is_block(first))
      funcs.emplace_back(ir::Function(first.pixels.memory.func));
    else
      funcs.push_back(fill(first.layered ? channels_of(first.pixels) : group, {}, first.layered));
    // The other buffers take their bounds from the first.
    Halide::OutputImageParam buffer = funcs.back().output_buffers().front();
    buffer.dim(0).set_min(0);
    if (first.layered) buffer.dim(2).set_bounds(0, first.pixels.channels);
  }
  return funcs;
}

// A stage that keeps a row goes into the loop over rows of the one stage that reads it, directly or through other such
// stages. With several readers it has to keep the strip.
std::map<int, Sweep::Tiling> Stages::finish(const std::vector<Func>& outputs) {
  std::map<std::string, std::map<std::string, Func>> loops_reading;
  const auto note_reads = [&](const Func& reader, const Func& loop) {
    for (const std::string& name : InlinedFormula(reader, names_).stages_read)
      if (name != reader.name()) loops_reading[name].emplace(loop.name(), loop);
  };
  for (const Func& output : outputs) note_reads(output, output);
  std::vector<std::pair<Func, Func>> placed;
  for (const Stage& stage : std::views::reverse(stages_)) {
    const std::map<std::string, Func>& loops = loops_reading[stage.func.name()];
    if (loops.empty()) continue;
    const bool by_row = stage.keep != Keep::strip && loops.size() == 1 && !blocks_.contains(loops.begin()->first);
    loads_[stage.counted].work += stage.work;
    loads_[stage.counted].scratch += by_row ? 0 : stage.bytes;
    if (by_row) placed.emplace_back(stage.func, loops.begin()->second);
    note_reads(stage.func, by_row ? loops.begin()->second : stage.func);
  }
  for (auto& [func, loop] : placed) func.compute_at(loop, Var("y")).hoist_storage_root();
  return loads_;
}

}  // namespace skerry::halide
