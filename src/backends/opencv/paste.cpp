// The kernel of `paste`.

#include "backends/opencv/canvas.hpp"
#include "backends/opencv/resample.hpp"
#include "backends/opencv/table.hpp"
#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/masks.hpp"

namespace skerry::opencv {
namespace {

/// Marks the pixels of `area` that lie deeper in the region than in any before it, and records how deep.
cv::Mat1b claim(const Transform& to_unit, cv::Rect area, cv::Mat1f& depths) {
  cv::Mat1b claimed(area.size(), 0);
  for (int y = area.y; y < area.br().y; ++y) {
    for (int x = area.x; x < area.br().x; ++x) {
      const auto [u, v] = mapped(to_unit, x + 0.5, y + 0.5);
      const float depth = u * (1 - u) * v * (1 - v);
      if (u >= 0 && u < 1 && v >= 0 && v < 1 && depth > depths(y, x)) {
        depths(y, x) = depth;
        claimed(y - area.y, x - area.x) = 1;
      }
    }
  }
  return claimed;
}

void paste(const Operation& operation, Call& call) {
  // The pictures may be there to hide something, so the image does not pass without them.
  if (call.inputs[1].empty() || call.inputs[2].empty()) {
    call.outputs[0] = Data();
    return;
  }
  const cv::Mat out = as_mat(call.outputs[0].image());
  as_mat(call.inputs[0].image()).copyTo(out);
  const std::span<const Data> pictures = entries_of(call.inputs[1]);
  const std::span<const Data> regions = entries_of(call.inputs[2]);
  if (pictures.size() != regions.size())
    fail("it has {} pictures for {} regions; give one for each", pictures.size(), regions.size());

  const double scale = operation.params.number("scale");
  cv::Mat1f depths(out.size(), -1);
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (pictures[i].empty() || unusable(regions[i])) continue;
    const Region place{.map = Transform{{scale, 0, 0, 0, scale, 0, 0, 0, 1}} * regions[i].region().map};
    const cv::Rect area = pixels_under(place.box(), out.size());
    if (area.empty()) continue;
    const cv::Mat picture = as_mat(pictures[i].image());
    const Transform to_unit = place.map.inverse();
    const Transform to_picture = Transform{{1.0 * picture.cols, 0, 0, 0, 1.0 * picture.rows, 0, 0, 0, 1}} * to_unit;
    cv::Mat pixels;
    resample(picture, to_picture, area, Interpolation::linear).convertTo(pixels, out.depth());
    pixels.copyTo(out(area), claim(to_unit, area, depths));
  }
}

const bool added = add_kernel({"paste", paste});

}
}
