// The kernels of `to_class_map` and `to_frame`.
#include <algorithm>
#include <cmath>

#include "backends/native/floats.hpp"
#include "backends/native/map_sampling.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/masks.hpp"
#include "ops/readouts.hpp"

namespace skerry {
namespace {

MaskAxes axes_of(const Tensor& output, const Params& params) {
  return mask_axes(output.shape(), Params(params).set("channel", 0));
}

class ClassMap {
 public:
  ClassMap(const Tensor& output, const MaskAxes& axes)
      : numbers_(as_floats(output)),
        width_(axes.size.width),
        best_(static_cast<std::size_t>(axes.size.width) * axes.size.height),
        classes_(static_cast<int>(output.elements() / best_.size())),
        cell_step_(axes.step),
        class_step_(axes.step == 1 ? std::ssize(best_) : 1) {
    if (classes_ == 1)
      read_class_numbers();
    else
      find_best_scores();
  }

  int at(const Between& x, const Between& y) const {
    if (!x.inside() || !y.inside()) return -1;
    if (classes_ == 1) return best_[cell(x.nearest, y.nearest)];
    const std::array cells{cell(x.low, y.low), cell(x.high, y.low), cell(x.low, y.high), cell(x.high, y.high)};
    // A class that wins in all four cells wins in any mixture of them, so only borders need their scores mixed.
    const int first = best_[cells[0]];
    if (best_[cells[1]] == first && best_[cells[2]] == first && best_[cells[3]] == first) return first;
    int best = best_[cell(x.nearest, y.nearest)];
    float greatest = -std::numeric_limits<float>::infinity();
    for (int k = 0; k < classes_; ++k) {
      const auto across = [&](int i) { return x.mix(score(cells[i], k), score(cells[i + 1], k)); };
      if (const float mixed = y.mix(across(0), across(2)); mixed > greatest) {
        greatest = mixed;
        best = k;
      }
    }
    return best;
  }

 private:
  std::int64_t cell(int x, int y) const { return (width_ * y) + x; }
  float score(std::int64_t index, int k) const {
    return reinterpret_cast<const float*>(numbers_.data())[(index * cell_step_) + (k * class_step_)];
  }

  void read_class_numbers() {
    std::ranges::transform(numbers_.values<float>(), best_.begin(), [](float number) {
      if (number != std::floor(number) || std::abs(number) > 1 << 24)
        fail("the output has one channel, which holds {}, and that is no class number; for a probability, use to_mask",
             number);
      return static_cast<int>(number);
    });
  }

  /// A cell whose scores are all NaN has no class.
  void find_best_scores() {
    std::ranges::fill(best_, -1);
    std::vector<float> greatest(best_.size(), -std::numeric_limits<float>::infinity());
    // Blocks keep the scores in the cache, whichever their layout.
    constexpr std::int64_t block = 256;
    for (std::int64_t first = 0; first < std::ssize(best_); first += block) {
      for (int k = 0; k < classes_; ++k) {
        for (std::int64_t i = first; i < std::min(first + block, std::ssize(best_)); ++i) {
          const bool better = score(i, k) > greatest[i];
          greatest[i] = better ? score(i, k) : greatest[i];
          best_[i] = better ? k : best_[i];
        }
      }
    }
  }

  Tensor numbers_;
  std::int64_t width_;
  std::vector<int> best_;
  int classes_;
  std::int64_t cell_step_;
  std::int64_t class_step_;
};

void place_classes(const Operation& operation, Call& call) {
  const MaskAxes axes = axes_of(call.inputs[0].tensor(), operation.params);
  const ClassMap map(call.inputs[0].tensor(), axes);
  const Transform& to_frame = call.inputs[2].region().map;
  const Transform to_unit = to_frame.inverse();
  const bool upright = to_frame.axis_aligned();
  // A frame that was picked from a list has a size that no type rule knows.
  if (call.outputs[0].empty()) call.outputs[0] = Image(operation.output.format(), call.inputs[1].image().size());
  const Image& out = call.outputs[0].image();

  std::vector<Between> columns;
  for (int x = 0; upright && x < out.width(); ++x)
    columns.emplace_back((to_unit.m[0] * (x + 0.5)) + to_unit.m[2], axes.size.width);
  for (int y = 0; y < out.height(); ++y) {
    int* classes = out.row<int>(y);
    if (upright) {
      const Between row((to_unit.m[4] * (y + 0.5)) + to_unit.m[5], axes.size.height);
      std::ranges::transform(columns, classes, [&](const Between& column) { return map.at(column, row); });
      continue;
    }
    for (int x = 0; x < out.width(); ++x) {
      const Point place = mapped(to_unit, x + 0.5, y + 0.5);
      classes[x] = map.at({place.x, axes.size.width}, {place.y, axes.size.height});
    }
  }
  if (call.inputs.size() > 3) clear_outside(call.inputs[3].region(), out, -1);
}

void place_map_regions(const Operation& operation, Call& call) {
  const Size size = axes_of(call.inputs[1].tensor(), operation.params).size;
  const Transform to_frame =
      call.inputs[3].region().map * Transform{{1.0 / size.width, 0, 0, 0, 1.0 / size.height, 0, 0, 0, 1}};
  Region region = call.inputs[0].region();
  region.map = to_frame * region.map;
  for (Point& point : region.points) point = to_frame(point);
  if (region.mask) region.frame_size = call.inputs[2].image().size();
  call.outputs[0] = std::move(region);
}

const bool added = add_kernel("native", {"place_classes", place_classes}) &&
                   add_kernel("native", {"place_map_regions", place_map_regions});

}
}
