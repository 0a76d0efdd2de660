// The homography from a picture to the flat ground that it shows.
#pragma once

#include <complex>
#include <optional>

#include "skerry/region.hpp"

namespace skerry {

class GroundPlane {
 public:
  /// From the same four points, as rows of x, y. It refuses points that no camera could give.
  GroundPlane(const Tensor& pixels, const Tensor& ground);

  /// As x + iy, from the first of the four points. Nothing for a pixel at or beyond the horizon.
  std::optional<std::complex<double>> place_of(Point pixel) const;

 private:
  std::complex<double> first_pixel_;
  Transform to_ground_;
};

}
