#pragma once

#include "backends/halide/compile/stages.hpp"

namespace skerry::halide {

/// The kernels of one sweep on a device. A thread computes a pixel or a few, and the strip is the whole picture.
class DeviceStages final : public Stages {
 public:
  using Stages::Stages;

  Pixels keep(const Pixels& pixels, Keep keep, const std::optional<Columns>& columns) override;
  std::vector<Pixels> keep_together(const std::vector<Pixels>& group, Keep keep, const Border& border,
                                    int margin) override;
  std::vector<Func> write(const std::vector<Output>& outputs) override;
  std::map<int, Sweep::Tiling> finish(const std::vector<Func>& outputs) override;

 private:
  Func reflection(std::vector<Reflection>& known, const Expr& length, Border::Mode mode,
                  const std::function<Expr(Expr)>& place) override;
};

/// The threads of a block. SKERRY_DEVICE_BLOCK sets another shape, for tuning.
Size block_shape();

/// Makes a kernel of a function, with a thread for each x and y. If there are many `points`, each takes several rows.
void spread_over_threads(Halide::Stage stage, const Var& x, const Var& y, const Expr& points);

}  // namespace skerry::halide
