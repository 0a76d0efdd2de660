#include "ops/ground_plane.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"

namespace skerry {
namespace {

using Place = std::complex<double>;

/// Four points, moved so that the first is the origin. Map coordinates are large, and would lose their last digits.
struct Quadrilateral {
  Quadrilateral(const Tensor& rows, const char* port) {
    const std::vector<double> numbers = rows.numbers();
    invariant(numbers.size() == 2 * points.size());
    origin = {numbers[0], numbers[1]};
    double size = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i] = Place(numbers[2 * i], numbers[(2 * i) + 1]) - origin;
      size = std::max(size, std::abs(points[i]));
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Place corner = points[(i + 1) % 4];
      areas[i] = std::imag(std::conj(points[(i + 2) % 4] - corner) * (points[(i + 3) % 4] - corner));
      if (!std::isgreater(std::abs(areas[i]), 1e-4 * size * size))
        refuse("three points of '{}' lie on one line, or are not finite; take the corners of a wide area", port);
    }
  }

  /// The projective map that takes the three axes to the first three points, and (1, 1, 1) to the fourth. Its columns
  /// are those points, weighted by the fourth's barycentric coordinates.
  Transform from_basis() const {
    const std::array weights{areas[0] / areas[3], -areas[1] / areas[3], areas[2] / areas[3]};
    Transform map;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      map.m[i] = weights[i] * points[i].real();
      map.m[3 + i] = weights[i] * points[i].imag();
      map.m[6 + i] = weights[i];
    }
    return map;
  }

  Place origin;
  std::array<Place, 4> points;
  /// Twice the signed area of the triangle that leaves each point out.
  std::array<double, 4> areas{};
};

}

GroundPlane::GroundPlane(const Tensor& pixels, const Tensor& ground) {
  const Quadrilateral seen(pixels, "pixels");
  const Quadrilateral real(ground, "ground");
  // A view of the ground keeps the orientation of all the triangles, or mirrors them all.
  for (std::size_t i = 1; i < seen.areas.size(); ++i)
    if ((seen.areas[i] * real.areas[i] > 0) != (seen.areas[0] * real.areas[0] > 0))
      refuse("'pixels' and 'ground' put the horizon between the points; list the same four points in the same order");
  first_pixel_ = seen.origin;
  to_ground_ = real.from_basis() * seen.from_basis().inverse();
}

std::optional<Place> GroundPlane::place_of(Point pixel) const {
  const Place from_first = Place(pixel.x, pixel.y) - first_pixel_;
  const auto row = [&](std::size_t first) {
    return (to_ground_.m[first] * from_first.real()) + (to_ground_.m[first + 1] * from_first.imag()) +
           to_ground_.m[first + 2];
  };
  // The divisor is 1 at the fourth point, and falls to 0 at the horizon.
  const double divisor = row(6);
  if (!std::isgreater(divisor, 1e-6)) return std::nullopt;
  return Place(row(0), row(3)) / divisor;
}

}
