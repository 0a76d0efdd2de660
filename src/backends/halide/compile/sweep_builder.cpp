#include "backends/halide/compile/sweep_builder.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "backends/halide/compile/device/floats.hpp"
#include "backends/halide/compile/device/stages.hpp"
#include "backends/halide/compile/emitter.hpp"
#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/interleave.hpp"
#include "backends/halide/compile/last_vector.hpp"
#include "backends/halide/compile/prefetch.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

/// Above these costs a formula is kept for a row: if it has several readers, or if a reader takes its channels apart.
constexpr int max_cost_to_recompute = 12;
constexpr int max_cost_to_deinterleave = 4;

std::unique_ptr<Stages> stages_for(const Halide::Target& target, const Expr& min_columns) {
  if (target.has_gpu_feature()) return std::make_unique<DeviceStages>(target, min_columns);
  return std::make_unique<Stages>(target, min_columns);
}

}  // namespace

SweepBuilder::SweepBuilder(const IslandLayout& layout, int sweep, const Halide::Target& target)
    : layout_(layout), sweep_(sweep), stages_(stages_for(target, number({Role::min_columns}))) {}

Halide::ImageParam SweepBuilder::buffer(const KernelArgument& argument, Halide::Type type) {
  const int dimensions = argument.role == Role::elements ? 1 : 2;
  const std::string name = fmt::format("{}{}_{}_{}", argument.role == Role::table ? table_prefix : "input",
                                       static_cast<int>(argument.role), argument.value, argument.index);
  Halide::ImageParam& buffer =
      buffers_.try_emplace({argument.role, argument.value, argument.index}, type, dimensions, name).first->second;
  for (int d = 0; d < dimensions; ++d) buffer.dim(d).set_min(0);
  return buffer;
}

Expr SweepBuilder::number(const KernelArgument& argument) {
  return numbers_[{argument.role, argument.value, argument.index}];
}

Expr SweepBuilder::side(Role role, int value, int plane) {
  const int like = layout_.sized_like(value);
  Expr whole = number({role, like, static_cast<int>(layout_.tensor_layout(like))});
  if (plane == 0) return whole;
  const Size of_two = layout_.type(value).format().plane_size(plane, {2, 2});
  return (role == Role::width ? of_two.width : of_two.height) == 2 ? whole : (whole + 1) / 2;
}

void SweepBuilder::at_source_size(int value, const std::function<void()>& define) {
  if (layout_.reads(value) != Reads::scaled) return define();
  const int source = layout_.node(value).arguments[0];
  const int outer = stages_->counted();
  const int before = stages_->halo();
  stages_->count_for(source);
  define();
  longest_halos_[source] = std::max(longest_halos_[source], stages_->halo() - before);
  stages_->add_halo(before - stages_->halo());
  stages_->count_for(outer);
}

void SweepBuilder::define(int value) {
  // All inputs first: one that another of them puts in memory is then read from there.
  int halo = 0;
  at_source_size(value, [&] {
    for (const int argument : layout_.pixel_arguments(value)) {
      if (!layout_.ready(argument, sweep_)) planes(argument);
      if (layout_.reads(value) != Reads::scaled) halo = std::max(halo, halos_[argument]);
    }
  });
  const int before = stages_->halo();
  find_emitter(layout_.node(value).operation)->define(NodeBuilder(*this, value));
  // The halos of parallel filters overlap, so only the longest chain of filters counts.
  halos_[value] = halo + stages_->halo() - before;
  stages_->add_halo(before - stages_->halo());
  int& longest = longest_halos_[stages_->counted()];
  longest = std::max(longest, halos_[value]);
}

std::vector<Pixels>& SweepBuilder::planes(int value) {
  std::vector<Pixels>& planes = planes_[value];
  if (!planes.empty()) return planes;
  if (!layout_.ready(value, sweep_)) {
    define(value);
    return planes;
  }
  const PixelFormat& format = layout_.type(value).format();
  for (int plane = 0; plane < format.planes(); ++plane) {
    const Halide::ImageParam memory = buffer({Role::plane, value, plane}, type_of(format.dtype));
    planes.push_back(Pixels::by_element(side(Role::width, value, plane), side(Role::height, value, plane),
                                        format.plane_channels(plane), [&](Expr i, Expr y) { return memory(i, y); }));
    planes.back().memory = memory;
    planes.back().cost = 0;
  }
  return planes;
}

void SweepBuilder::emit(int value, Pixels pixels) {
  invariant(pixels.type() == type_of(layout_.type(value).dtype()));
  if (stages_->on_device()) return planes_[value].push_back(pixels);
  const std::vector<int>& readers = layout_.readers(value);
  const auto uses =
      std::set(readers.begin(), readers.end()).size() + std::ranges::count(layout_.sweeps()[sweep_], value);
  if (uses > 1 && pixels.cost > max_cost_to_recompute) {
    pixels = stages_->keep(pixels, Keep::row);
  } else if (pixels.element.defined() && pixels.channels > 1 && pixels.cost > max_cost_to_deinterleave) {
    // A reader that takes channels apart shuffles the result once, and not each element that goes into it.
    pixels.pixel = stages_->keep(pixels, Keep::row).pixel;
  }
  planes_[value].push_back(pixels);
}

Pixels SweepBuilder::pixels(int value, int plane) { return planes(value).at(plane); }

Pixels SweepBuilder::stored(int value, int plane) {
  Pixels& pixels = planes(value).at(plane);
  if (!pixels.in_memory()) pixels = stages_->keep(pixels, Keep::strip);
  return pixels;
}

Pixels SweepBuilder::bordered(int value, const Border& border, int margin) {
  for (const Bordered& known : bordered_[value])
    if (known.border == border && known.margin >= margin) return known.pixels;
  Pixels& pixels = planes(value).at(0);
  const Pixels kept = stages_->keep_with_border(with_vertical_border(pixels, border), Keep::strip, border, margin);
  if (!pixels.in_memory()) pixels = kept;
  bordered_[value].push_back({border, margin, kept});
  return kept;
}

Sweep SweepBuilder::tiled(const std::vector<Func>& outputs) {
  Sweep sweep;
  for (auto [value, tiling] : stages_->finish(outputs)) {
    tiling.swept = value;
    tiling.halo = longest_halos_[value];
    tiling.min_columns = 0;
    (value == stages_->counted() ? sweep.tiling : sweep.sources.emplace_back()) = tiling;
  }
  sweep.tiling.swept = stages_->counted();
  sweep.tiling.layout = layout_.tensor_layout(sweep.tiling.swept);
  sweep.tiling.min_columns = stages_->widest();
  // Each output has a loop of its own, and the later ones should find the strip's input in the cache.
  if (outputs.size() > 1 && sweep.tiling.work > 0)
    for (const auto& [key, buffer] : buffers_)
      if (const auto [role, value, plane] = key; role == Role::plane)
        sweep.tiling.scratch += buffer.type().bytes() * layout_.type(value).format().plane_channels(plane);
  return sweep;
}

SweepBuilder::Built SweepBuilder::build() {
  const std::vector<int>& written = layout_.sweeps()[sweep_];
  stages_->count_for(layout_.sized_like(written[0]));
  std::vector<Func> outputs;
  std::vector<KernelArgument> output_arguments;
  for (const int value : written) planes(value);
  for (const auto& [value, partial] : partials_) {
    outputs.push_back(partial.first);
    output_arguments.push_back({Role::partial, value, static_cast<int>(partial.second)});
  }
  std::vector<Stages::Output> pictures;
  for (const int value : written) {
    const bool tensor = layout_.type(value).kind() == Kind::tensor;
    const Layout layout = layout_.tensor_layout(value);
    for (int plane = 0; plane < std::ssize(planes_[value]); ++plane) {
      pictures.push_back({planes_[value][plane], tensor && layout == Layout::nchw, layout_.readers(value).empty()});
      output_arguments.push_back({Role::strip, value, tensor ? static_cast<int>(layout) : plane});
    }
  }
  std::ranges::copy(stages_->write(pictures), std::back_inserter(outputs));

  Sweep sweep = tiled(outputs);
  std::vector<Halide::Argument> arguments;
  const auto declare = [&](const auto& parameters) {
    for (const auto& [key, parameter] : parameters) {
      sweep.arguments.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key)});
      arguments.push_back(parameter);
    }
  };
  declare(buffers_);
  declare(numbers_);
  sweep.arguments.insert(sweep.arguments.end(), output_arguments.begin(), output_arguments.end());
  Halide::Pipeline pipeline(outputs);
  split_off_last_vectors(pipeline);
  interleave_stores(pipeline);
  select_instructions(pipeline, stages_->target());
  add_prefetches(pipeline, stages_->target());
  round_as_on_the_processor(pipeline, stages_->target());
  return {sweep, pipeline, arguments};
}

}  // namespace skerry::halide
