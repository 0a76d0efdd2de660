#include "compare/likeness.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/masks.hpp"
#include "io/sinks/entries.hpp"

namespace skerry::comparing {
namespace {

/// The strictest of COCO's constants, that of the eyes: a point that is off by 5% of the region's size scores 0.61.
constexpr double point_tolerance = 0.05;
constexpr int mask_samples = 64;

/// 1 - sum|a - b| / sum(|a| + |b|), after Bray and Curtis. It is the Dice coefficient of masks and the F1 of counts,
/// and unlike the cosine it notices a change of scale.
class Sums {
 public:
  void add(double a, double b) {
    if (std::isfinite(a) && std::isfinite(b)) {
      difference_ += std::abs(a - b);
      total_ += std::abs(a) + std::abs(b);
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      broken_ = true;
    }
  }

  /// Two class numbers are equal or not, however near.
  void add_classes(double a, double b) {
    const int things = int{a != 0} + int{b != 0};
    total_ += things;
    if (a != b) difference_ += things;
  }

  void add(const Tensor& a, const Tensor& b, bool classes) {
    const std::vector<double> ours = a.numbers();
    const std::vector<double> theirs = b.numbers();
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (classes) {
        add_classes(ours[i], theirs[i]);
      } else {
        add(ours[i], theirs[i]);
      }
    }
  }

  double likeness() const {
    if (broken_) return 0;
    const double share = difference_ == 0 ? 0 : difference_ / total_;
    return share <= 1 ? 1 - share : 0;
  }

 private:
  double difference_ = 0;
  double total_ = 0;
  bool broken_ = false;
};

/// Models differ in axes of length 1, as in 1x256 and 1x256x1x1.
Shape squeezed(const Shape& shape) {
  Shape kept;
  for (const std::int64_t length : shape)
    if (length != 1) kept.push_back(length);
  return kept;
}

double tensor_likeness(const Tensor& a, const Tensor& b) {
  if (squeezed(a.shape()) != squeezed(b.shape())) return 0;
  Sums sums;
  sums.add(a, b, a.elements() > 1 && (a.dtype() == DType::i32 || a.dtype() == DType::i64));
  return sums.likeness();
}

double image_likeness(const Image& a, const Image& b) {
  if (a.type() != b.type()) return 0;
  if (a == b) return 1;
  Sums sums;
  for (int plane = 0; plane < a.format().planes(); ++plane) {
    const Tensor ours = a.tensor(plane);
    const Tensor theirs = b.tensor(plane);
    for (std::int64_t row = 0; row < ours.shape()[0]; ++row) sums.add(ours.slice(row, 1), theirs.slice(row, 1), false);
  }
  return sums.likeness();
}

/// That of the field which differs most.
double record_likeness(const Data& a, const Data& b) {
  double least = a.record().size() == b.record().size() ? 1 : 0;
  for (const auto& [name, field] : a.record()) {
    const Data* theirs = io::field_of(b, name);
    // The caller has paired the records by it.
    if (theirs != nullptr && name == "region" && field.kind() == Kind::region) continue;
    least = std::min(least, theirs == nullptr ? 0 : value_likeness(field, *theirs));
  }
  return least;
}

bool same_top_class(const Classes& a, const Classes& b) {
  if (a.empty() || b.empty()) return a.empty() && b.empty();
  return a[0].label.empty() || b[0].label.empty() ? a[0].class_id == b[0].class_id : a[0].label == b[0].label;
}

bool is_zero(const Tensor& tensor) {
  const auto zero = [](const Tensor& part) {
    return std::ranges::all_of(part.numbers(), [](double x) { return x == 0; });
  };
  if (tensor.shape().size() < 2) return zero(tensor);
  for (std::int64_t row = 0; row < tensor.shape()[0]; ++row)
    if (!zero(tensor.slice(row, 1))) return false;
  return true;
}

}

double overlap(const Box& a, const Box& b) {
  if (a == b) return 1;
  const double width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
  const double height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  if (!(width > 0 && height > 0)) return 0;
  const double both = width * height;
  const double share = both / ((double{a.width()} * a.height()) + (double{b.width()} * b.height()) - both);
  return std::isfinite(share) ? share : 0;
}

PointLikeness point_likeness(const Region& a, const Region& b) {
  if (a.points.size() != b.points.size()) return {};
  const double size = std::max(1.0, std::sqrt(double{a.width()} * a.height()));
  PointLikeness sums{0, 0};
  double weights = 0;
  for (std::size_t i = 0; i < a.points.size(); ++i) {
    const Point ours = a.points[i];
    const Point theirs = b.points[i];
    const bool found = std::isfinite(ours.x + ours.y);
    if (!found && !std::isfinite(theirs.x + theirs.y)) continue;
    double error = std::hypot(ours.x - theirs.x, ours.y - theirs.y) / size;
    if (!std::isfinite(error)) error = 1;
    // A model only guesses where a hidden point is.
    const bool scored = i < a.point_scores.size() && std::isfinite(a.point_scores[i]);
    const double weight = scored ? std::clamp(a.point_scores[i], 0.01F, 1.0F) : 1;
    sums.likeness += weight * std::exp(-0.5 * std::pow(error / point_tolerance, 2));
    sums.error += weight * error;
    weights += weight;
  }
  return weights > 0 ? PointLikeness{sums.likeness / weights, sums.error / weights} : PointLikeness{1, 0};
}

double mask_likeness(const Region& a, const Region& b) {
  if (!a.mask || !b.mask) return 0;
  const MaskReader ours(a, *a.mask);
  const MaskReader theirs(b, *b.mask);
  const Box p = a.box();
  const Box q = b.box();
  const Transform both =
      Transform::onto({std::min(p.x1, q.x1), std::min(p.y1, q.y1), std::max(p.x2, q.x2), std::max(p.y2, q.y2)});
  const auto middle = [](int cell) { return (static_cast<float>(cell) + 0.5F) / mask_samples; };
  Sums sums;
  for (int y = 0; y < mask_samples; ++y) {
    for (int x = 0; x < mask_samples; ++x) {
      const Point point = both(Point{middle(x), middle(y)});
      sums.add(ours(point) ? 1 : 0, theirs(point) ? 1 : 0);
    }
  }
  return sums.likeness();
}

bool is_zero(const Data& data) {
  if (data.kind() == Kind::image) return is_zero(data.image().tensor());
  return data.kind() == Kind::tensor && is_zero(data.tensor());
}

double value_likeness(const Data& a, const Data& b) {
  if (a.kind() != b.kind()) return 0;
  switch (a.kind()) {
    case Kind::tensor:
      return tensor_likeness(a.tensor(), b.tensor());
    case Kind::image:
      return image_likeness(a.image(), b.image());
    case Kind::record:
      return record_likeness(a, b);
    case Kind::classes:
      return same_top_class(a.classes(), b.classes()) ? 1 : 0;
    case Kind::region:
      return overlap(a.region().box(), b.region().box()) >= 0.5 ? 1 : 0;
    case Kind::object:
      return a.object().json() == b.object().json() ? 1 : 0;
    default:
      return a == b ? 1 : 0;
  }
}

std::optional<double> cosine(const Data& a, const Data& b) {
  const auto is_vector = [](const Data& data) {
    if (data.kind() != Kind::tensor || data.tensor().elements() < 2) return false;
    const DType dtype = data.tensor().dtype();
    return dtype == DType::f16 || dtype == DType::f32 || dtype == DType::f64;
  };
  if (!is_vector(a) || !is_vector(b) || a.tensor().elements() != b.tensor().elements()) return std::nullopt;
  const std::vector<double> ours = a.tensor().numbers();
  const std::vector<double> theirs = b.tensor().numbers();
  const auto dot = [](const auto& p, const auto& q) { return std::inner_product(p.begin(), p.end(), q.begin(), 0.0); };
  const double value = dot(ours, theirs) / std::sqrt(dot(ours, ours) * dot(theirs, theirs));
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}
