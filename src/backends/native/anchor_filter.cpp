#include "backends/native/anchor_filter.hpp"

#include <algorithm>
#include <cmath>

#include "ops/zones.hpp"

namespace skerry {
namespace {

/// After more seconds than this, a track may be anywhere.
constexpr double longest_extrapolation = 0.75;
/// The tremble is a running mean over this many detections. For Gaussian noise it is about one standard deviation.
constexpr int tremble_samples = 16;
constexpr double trembles_of_doubt = 3;
/// No box trembles by more than this share of its height.
constexpr double largest_tremble = 0.5;
/// A side that changes by more than this share has changed suddenly. It is the usual one after that many seconds.
constexpr double sudden_share = 0.12;
constexpr double settling_time = 1;

}

void AnchorFilter::Motion::update(double position, double elapsed, double interval) {
  // Extrapolating over a longer time than the velocity was measured in magnifies the noise.
  const double miss = interval > 0 ? (position - expected(elapsed)) * 2 * interval / (interval + elapsed) : 0;
  if (interval > 0) {
    // Noise makes successive misses alternate in sign. A real stop or turn makes only one miss.
    const double zigzag = miss * miss_ < 0 ? std::min(std::abs(miss), std::abs(miss_)) : 0;
    samples_ = std::min(samples_ + 1, tremble_samples);
    tremble_ += (zigzag - tremble_) / samples_;
  }
  miss_ = miss;
  velocity_ = elapsed > 0 ? (position - position_) / elapsed : 0;
  position_ = position;
}

double AnchorFilter::Extent::sudden_change(double length, double clock) {
  const double change = length - usual_;
  const double step = length - last_;
  // As when a thing enters the picture, or comes near.
  const bool steady = std::abs(step - last_step_) < std::abs(step) / 2 && step / change > 0.25;
  last_ = length;
  last_step_ = step;
  if (!unusual_since_) unusual_since_ = clock;
  if (usual_ > 0 && std::abs(change) > sudden_share * usual_ && !steady && clock - *unusual_since_ <= settling_time)
    return std::abs(change);
  usual_ = length;
  unusual_since_.reset();
  return 0;
}

Anchor AnchorFilter::see(const Region& region, const Params& params, double clock) {
  const Box box = region.box();
  const Point place = anchor_of(region, params);
  const auto doubt = [&](const Motion& motion) {
    return static_cast<float>(std::min(trembles_of_doubt * motion.tremble(), largest_tremble * box.height()));
  };
  Anchor anchor{place, std::nullopt, {doubt(x_), doubt(y_)}, box.height(), region.predicted};
  const double elapsed = clock - detected_at_.value_or(clock);
  const bool moving = interval_ > 0 && (elapsed <= longest_extrapolation || region.predicted);
  if (moving)
    anchor.expected = Point{static_cast<float>(x_.expected(elapsed)), static_cast<float>(y_.expected(elapsed))};
  if (region.predicted) return anchor;

  x_.update(place.x, elapsed, moving ? interval_ : 0);
  y_.update(place.y, elapsed, moving ? interval_ : 0);
  detected_at_ = clock;
  interval_ = elapsed;
  // One side of the box may have moved. An anchor on that side moves with it, and one in the middle half as far.
  const double widened = width_.sudden_change(box.width(), clock);
  const double heightened = height_.sudden_change(box.height(), clock);
  anchor.doubt.x += static_cast<float>(widened / 2);
  anchor.doubt.y += static_cast<float>(place.y == box.y2 ? heightened : heightened / 2);
  anchor.resized = heightened > 0;
  return anchor;
}

}
