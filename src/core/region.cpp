#include "skerry/region.hpp"

#include <algorithm>
#include <cmath>

namespace skerry {
namespace {

double determinant(const std::array<double, 9>& m) {
  return (m[0] * (m[4] * m[8] - m[5] * m[7])) - (m[1] * (m[3] * m[8] - m[5] * m[6])) +
         (m[2] * (m[3] * m[7] - m[4] * m[6]));
}

float distance(Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y); }

}

Transform Transform::onto(const Box& box) {
  const double x = box.x1;
  const double y = box.y1;
  return {{box.x2 - x, 0, x, 0, box.y2 - y, y, 0, 0, 1}};
}

Point Transform::operator()(Point point) const {
  const auto row = [&](std::size_t first) { return (m[first] * point.x) + (m[first + 1] * point.y) + m[first + 2]; };
  return {static_cast<float>(row(0) / row(6)), static_cast<float>(row(3) / row(6))};
}

Transform Transform::operator*(const Transform& inner) const {
  Transform product{{}};
  for (std::size_t row = 0; row < 9; row += 3)
    for (std::size_t column = 0; column < 3; ++column)
      for (std::size_t k = 0; k < 3; ++k) product.m[row + column] += m[row + k] * inner.m[(3 * k) + column];
  return product;
}

Transform Transform::inverse() const {
  const double scale = 1 / determinant(m);
  const auto at = [&](std::size_t row, std::size_t column) { return m[(3 * (row % 3)) + (column % 3)]; };
  Transform result;
  for (std::size_t r = 0; r < 3; ++r)
    for (std::size_t c = 0; c < 3; ++c)
      result.m[(3 * c) + r] = scale * (at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1));
  return result;
}

bool Transform::axis_aligned() const { return m[1] == 0 && m[3] == 0 && m[6] == 0 && m[7] == 0; }

Region Region::of(const Box& box) { return {.map = Transform::onto(box)}; }

std::array<Point, 4> Region::corners() const { return {map({0, 0}), map({1, 0}), map({1, 1}), map({0, 1})}; }

Box Region::box() const {
  const auto [a, b, c, d] = corners();
  return {std::min({a.x, b.x, c.x, d.x}), std::min({a.y, b.y, c.y, d.y}), std::max({a.x, b.x, c.x, d.x}),
          std::max({a.y, b.y, c.y, d.y})};
}

Point Region::center() const { return map({0.5F, 0.5F}); }
float Region::width() const { return distance(map({0, 0}), map({1, 0})); }
float Region::height() const { return distance(map({0, 0}), map({0, 1})); }

bool Region::valid() const {
  const auto finite = [](Point point) { return std::isfinite(point.x) && std::isfinite(point.y); };
  // A projective map whose divisor changes sign inside the square passes through infinity.
  const auto& m = map.m;
  const bool bounded = m[8] * (m[6] + m[8]) > 0 && m[8] * (m[7] + m[8]) > 0 && m[8] * (m[6] + m[7] + m[8]) > 0;
  return bounded && std::ranges::all_of(corners(), finite) && std::isnormal(determinant(m));
}

}
