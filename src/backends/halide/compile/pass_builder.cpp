#include "backends/halide/compile/pass_builder.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "backends/halide/compile/device/floats.hpp"
#include "backends/halide/compile/device/stages.hpp"
#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/lowering.hpp"
#include "backends/halide/compile/prefetch.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

/// Costs above which a formula is worth keeping for a row.
constexpr int dearer_than_memory = 12;
constexpr int dearer_than_shuffles = 4;

std::unique_ptr<Stages> stages_for(const Halide::Target& target, const Expr& least_columns) {
  if (target.has_gpu_feature()) return std::make_unique<DeviceStages>(target, least_columns);
  return std::make_unique<Stages>(target, least_columns);
}

}  // namespace

PassBuilder::PassBuilder(const IslandLayout& layout, int pass, const Halide::Target& target)
    : layout_(layout), pass_(pass), stages_(stages_for(target, number({Role::least_columns}))) {}

Halide::ImageParam PassBuilder::buffer(const KernelArgument& argument, Halide::Type type) {
  const int dimensions = argument.role == Role::elements ? 1 : 2;
  Halide::ImageParam& buffer =
      buffers_.try_emplace({argument.role, argument.value, argument.index}, type, dimensions).first->second;
  for (int d = 0; d < dimensions; ++d) buffer.dim(d).set_min(0);
  return buffer;
}

Expr PassBuilder::number(const KernelArgument& argument) {
  return numbers_[{argument.role, argument.value, argument.index}];
}

Expr PassBuilder::side(Role role, int value, int plane) {
  const int like = layout_.sized_like(value);
  Expr whole = number({role, like, static_cast<int>(layout_.tensor_layout(like))});
  if (plane == 0) return whole;
  const Size of_two = layout_.type(value).format().plane_size(plane, {2, 2});
  return (role == Role::width ? of_two.width : of_two.height) == 2 ? whole : (whole + 1) / 2;
}

std::vector<Pixels>& PassBuilder::planes(int value) {
  std::vector<Pixels>& planes = planes_[value];
  if (!planes.empty()) return planes;
  if (!layout_.ready(value, pass_)) {
    // All inputs first: one that another of them puts in memory is then read from there.
    for (const int argument : layout_.node(value).arguments)
      if (!layout_.ready(argument, pass_)) this->planes(argument);
    int halo = 0;
    for (const int argument : layout_.node(value).arguments) halo = std::max(halo, halos_[argument]);
    const int before = stages_->halo();
    find_lowering(layout_.node(value).operation)->define(NodeBuilder(*this, value));
    halos_[value] = halo + stages_->halo() - before;
    return planes;
  }
  const PixelFormat& format = layout_.type(value).format();
  for (int plane = 0; plane < format.planes(); ++plane) {
    const Halide::ImageParam memory = buffer({Role::plane, value, plane}, type_of(format.dtype));
    planes.push_back(Pixels::by_element(side(Role::width, value, plane), side(Role::height, value, plane),
                                        format.plane_channels(plane), [&](Expr i, Expr y) { return memory(i, y); }));
    planes.back().cost = 0;
  }
  return planes;
}

void PassBuilder::give(int value, Pixels pixels) {
  invariant(pixels.type() == type_of(layout_.type(value).dtype()));
  if (stages_->on_device()) return planes_[value].push_back(pixels);
  const std::vector<int>& readers = layout_.readers(value);
  const auto uses =
      std::set(readers.begin(), readers.end()).size() + std::ranges::count(layout_.passes()[pass_], value);
  if (uses > 1 && pixels.cost > dearer_than_memory) {
    pixels = stages_->keep(pixels, Keep::row);
  } else if (pixels.element.defined() && pixels.channels > 1 && pixels.cost > dearer_than_shuffles) {
    // A reader that takes channels apart shuffles the result once, and not each element that goes into it.
    pixels.pixel = stages_->keep(pixels, Keep::row).pixel;
  }
  planes_[value].push_back(pixels);
}

Pixels PassBuilder::pixels(int value, int plane) { return planes(value).at(plane); }

Pixels PassBuilder::stored(int value, int plane) {
  Pixels& pixels = planes(value).at(plane);
  if (!pixels.in_memory()) pixels = stages_->keep(pixels, Keep::strip);
  return pixels;
}

Pixels PassBuilder::bordered(int value, const Border& border, int margin) {
  for (const Bordered& known : bordered_[value])
    if (known.border == border && known.margin >= margin) return known.pixels;
  Pixels& pixels = planes(value).at(0);
  const Pixels kept = stages_->keep_with_border(with_rows_beyond(pixels, border), Keep::strip, border, margin);
  if (!pixels.in_memory()) pixels = kept;
  bordered_[value].push_back({border, margin, kept});
  return kept;
}

PassBuilder::Built PassBuilder::build() {
  const std::vector<int>& written = layout_.passes()[pass_];
  std::vector<Func> outputs;
  std::vector<KernelArgument> output_arguments;
  for (const int value : written) planes(value);
  for (const auto& [value, total] : totals_) {
    outputs.push_back(total.first);
    output_arguments.push_back({Role::partial, value, static_cast<int>(total.second)});
  }
  std::vector<Stages::Output> pictures;
  for (const int value : written) {
    const bool tensor = layout_.type(value).kind() == Kind::tensor;
    const Layout layout = layout_.tensor_layout(value);
    for (int plane = 0; plane < std::ssize(planes_[value]); ++plane) {
      pictures.push_back({planes_[value][plane], tensor && layout == Layout::nchw});
      output_arguments.push_back({Role::strip, value, tensor ? static_cast<int>(layout) : plane});
    }
  }
  std::ranges::copy(stages_->write(pictures), std::back_inserter(outputs));

  Pass pass{.figures = stages_->finish(outputs)};
  // Filters side by side share the rows that they look at.
  if (pass.figures.halo > 0) pass.figures.halo = std::ranges::max(halos_ | std::views::values);
  // Each output has a loop of its own, and the later ones should find the strip's input in the cache.
  if (outputs.size() > 1 && pass.figures.work > 0)
    for (const auto& [key, buffer] : buffers_)
      if (const auto [role, value, plane] = key; role == Role::plane)
        pass.figures.scratch += buffer.type().bytes() * layout_.type(value).format().plane_channels(plane);
  pass.figures.swept = layout_.sized_like(written[0]);
  pass.figures.layout = layout_.tensor_layout(pass.figures.swept);
  std::vector<Halide::Argument> arguments;
  const auto declare = [&](const auto& parameters) {
    for (const auto& [key, parameter] : parameters) {
      pass.arguments.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key)});
      arguments.push_back(parameter);
    }
  };
  declare(buffers_);
  declare(numbers_);
  pass.arguments.insert(pass.arguments.end(), output_arguments.begin(), output_arguments.end());
  Halide::Pipeline pipeline(outputs);
  pick_instructions(pipeline, stages_->target());
  add_prefetches(pipeline, stages_->target());
  round_as_on_the_processor(pipeline, stages_->target());
  return {pass, pipeline.compile_to_module(arguments, kernel_name(pass_), stages_->target())};
}

}  // namespace skerry::halide
