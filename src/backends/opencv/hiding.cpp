// Blurring and pixelating both shrink a region to a few cells and grow it back, so the cost does not depend on
// strength.
#include <algorithm>
#include <cmath>

#include "backends/opencv/canvas.hpp"
#include "backends/opencv/table.hpp"

namespace skerry::opencv {
namespace {

/// Which pixels of `area` a turned region covers. It is empty, meaning all, for an upright region.
cv::Mat coverage(const Region& region, cv::Rect area) {
  if (region.map.axis_aligned()) return {};
  const Transform to_unit = region.map.inverse();
  // Half a pixel's diagonal more, so that every pixel which the region touches is hidden.
  const float reach_x = 0.5F + (0.71F / region.width());
  const float reach_y = 0.5F + (0.71F / region.height());
  cv::Mat covered(area.size(), CV_8U);
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      const Point place = to_unit({area.x + x + 0.5F, area.y + y + 0.5F});
      covered.at<uchar>(y, x) = std::abs(place.x - 0.5F) <= reach_x && std::abs(place.y - 0.5F) <= reach_y;
    }
  }
  return covered;
}

void hide(cv::Mat& picture, const Region& region, int detail, bool smooth) {
  const cv::Rect area = pixels_under(region.box(), picture.size());
  if (!region.valid() || area.empty()) return;
  // A blur works on finer cells, since coarse ones would show through as a grid.
  const int cells_per_detail = smooth ? 4 : 1;
  const double detail_side = std::max(region.width(), region.height()) / detail;
  const double cell_side = std::max(1.0, detail_side / cells_per_detail);
  const cv::Size cells(std::max(1, cvRound(area.width / cell_side)), std::max(1, cvRound(area.height / cell_side)));

  cv::Mat small;
  cv::resize(picture(area), small, cells, 0, 0, cv::INTER_AREA);
  if (smooth) cv::GaussianBlur(small, small, {}, 0.6 * detail_side / cell_side, 0, cv::BORDER_REPLICATE);
  cv::Mat grown;
  cv::resize(small, grown, area.size(), 0, 0, smooth ? cv::INTER_LINEAR : cv::INTER_NEAREST);
  grown.copyTo(picture(area), coverage(region, area));
}

bool has_empty_entry(const Data& regions) {
  return regions.is_list() && std::ranges::any_of(regions.list(), &Data::empty);
}

bool has_followed_region(const Data& regions) { return std::ranges::any_of(regions.regions(), &Region::followed); }

Kernel hiding_kernel(std::string op, bool smooth) {
  return {std::move(op), [smooth](const Operation& operation, Call& call) {
            if (std::ranges::any_of(call.inputs.subspan(1), &Data::empty)) {
              call.outputs[0] = {};
              call.note =
                  "it skips the frames on which its regions were skipped, since it cannot tell what to hide there; "
                  "to fill them, put a `track` or a `hold` between the regions and this step, or give it a whole list "
                  "instead of a `pick`";
              return;
            }
            // The frame is not skipped for that, since a region without area leaves such an entry too.
            if (std::ranges::any_of(call.inputs.subspan(1), has_empty_entry))
              call.note =
                  "one of its regions is an empty entry, so whatever that stood for still shows; also give it the "
                  "regions from before the step that leaves entries empty";
            if (std::ranges::any_of(call.inputs.subspan(1), has_followed_region))
              call.note =
                  "its regions come from `every: auto`, so a thing that shows only briefly may stay "
                  "uncovered; to hide all that the detector can find, detect on every frame";
            call.inputs[0].image().copy_to(call.outputs[0].image());
            cv::Mat picture = as_mat(call.outputs[0].image());
            for (const Data& regions : call.inputs.subspan(1))
              for (const Region& region : regions.regions())
                hide(picture, region, operation.params.integer("detail"), smooth);
          }};
}

const bool added =
    add_kernel(hiding_kernel("blur_regions", true)) && add_kernel(hiding_kernel("pixelate_regions", false));

}
}
