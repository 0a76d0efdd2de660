#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "backends/halide/compile/island_layout.hpp"
#include "backends/halide/compile/stages.hpp"

namespace skerry::halide {

/// Builds the Halide pipeline of one sweep, by asking each op that its outputs need for a formula.
class SweepBuilder {
 public:
  struct Built {
    Sweep sweep;
    Halide::Pipeline pipeline;
    std::vector<Halide::Argument> arguments;
  };

  SweepBuilder(const IslandLayout& layout, int sweep, const Halide::Target& target);
  Built build();

  const IslandLayout& layout() const { return layout_; }
  Stages& stages() { return *stages_; }

  /// See `NodeBuilder`, which is how ops reach these.
  Pixels pixels(int value, int plane);
  Pixels stored(int value, int plane);
  Pixels bordered(int value, const Border& border, int margin);
  Halide::ImageParam buffer(const KernelArgument& argument, Halide::Type type);
  Expr number(const KernelArgument& argument);
  Expr side(KernelArgument::Role role, int value, int plane);
  void at_source_size(int value, const std::function<void()>& define);
  void emit(int value, Pixels pixels);
  void emit_partial(int value, const Func& part, Merge merge) { partials_[value] = {part, merge}; }

 private:
  using Key = std::tuple<KernelArgument::Role, int, int>;
  struct Bordered {
    Border border;
    int margin = 0;
    Pixels pixels;
  };

  std::vector<Pixels>& planes(int value);
  void define(int value);
  Sweep tiled(const std::vector<Func>& outputs);

  const IslandLayout& layout_;
  int sweep_;
  std::map<Key, Halide::ImageParam> buffers_;
  std::map<Key, Halide::Param<std::int32_t>> numbers_;
  std::unique_ptr<Stages> stages_;
  std::map<int, std::vector<Pixels>> planes_;
  std::map<int, std::vector<Bordered>> bordered_;
  /// For each value, the halos of the filters on the longest way to it from an input or a resize.
  std::map<int, int> halos_;
  /// For each value that stages are counted for, the longest of those.
  std::map<int, int> longest_halos_;
  std::map<int, std::pair<Func, Merge>> partials_;
};

}  // namespace skerry::halide
