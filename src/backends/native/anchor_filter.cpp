#include "backends/native/anchor_filter.hpp"

#include <algorithm>

#include "backends/native/state.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

/// After more seconds than this, a track may be anywhere.
constexpr double longest_extrapolation = 0.75;
/// The noise is the greater of two running means, over this many detections. The short one shows a rise soon, and the
/// long one does not dip by chance.
constexpr int recent_samples = 16;
constexpr int lasting_samples = 256;
constexpr double deviations_of_tremble = 3;
/// A size that changes by more than this share has changed suddenly. It can be the usual one after that many seconds.
constexpr double sudden_share = 0.12;
constexpr double settling_time = 1;
/// A side within this share of the box's size of the frame's edge is at that edge.
constexpr double edge_share = 0.02;

/// The one that is nearer to 0, or 0 if their signs differ.
double minmod(double a, double b) { return std::clamp(0.0, std::min(a, b), std::max(a, b)); }

}

void AnchorFilter::Noise::update(double miss) {
  // Noise makes successive misses alternate in sign. A real stop or turn makes only one miss.
  const double zigzag = std::abs(minmod(miss, -last_miss_));
  last_miss_ = miss;
  samples_ = std::min(samples_ + 1, lasting_samples);
  recent_ += (zigzag - recent_) / std::min(samples_, recent_samples);
  lasting_ += (zigzag - lasting_) / samples_;
}

double AnchorFilter::Noise::deviation() const { return std::max(recent_, lasting_); }

void AnchorFilter::Axis::update(double low, double high, double anchor, double elapsed, double interval) {
  update_size(low, high, anchor, elapsed, interval > 0);
  // Extrapolating over a longer time than the velocity was measured in magnifies the noise.
  if (interval > 0) noise_.update((anchor - expected(elapsed)) * 2 * interval / (interval + elapsed));
  low_.update(low, elapsed);
  high_.update(high, elapsed);
  anchor_.update(anchor, elapsed);
}

double AnchorFilter::Axis::shift_by(double growth, double low, double high, double anchor, double ahead) const {
  const double low_miss = std::abs(low - low_.expected(ahead));
  const double high_miss = std::abs(high - high_.expected(ahead));
  // If neither side has stayed where it was expected, the thing itself has moved.
  if (std::min(low_miss, high_miss) > std::abs(growth)) return 0;
  return growth * (anchor - (low_miss < high_miss ? low : high)) / (high - low);
}

void AnchorFilter::Axis::update_size(double low, double high, double anchor, double elapsed, bool moving) {
  const double size = high - low;
  if (usual_size_ == 0) usual_size_ = size;
  const double growth = elapsed > 0 ? size - (high_.position - low_.position) : 0;
  const double change = size - usual_size_;
  const double limit = sudden_share * usual_size_;
  // As when a thing enters the picture, or comes near.
  const bool steady = std::abs(growth - last_growth_) < std::abs(growth) / 2 && growth / change > 0.25;
  // The part that neither carries on the recent growth nor leads back to the usual size.
  const double sudden = minmod(minmod(growth, growth - recent_growth_), change);
  last_growth_ = growth;
  recent_growth_ = growth + (recent_growth_ / 2);

  const double step = std::abs(sudden) > limit ? shift_by(sudden, low, high, anchor, moving ? elapsed : 0) : 0;
  // A shift lasts until the track has moved by as much, so for as long as somebody stands with hidden legs.
  const bool passed_usual_size = change * (change - growth) < 0;
  if (passed_usual_size || std::abs(anchor - step - shifted_to_) >= std::abs(shift_)) shift_ = 0;
  // Steps do not add up, or those of a noisy box that shrinks at the frame's edge would hide its movement.
  if (std::abs(step) > std::abs(shift_)) {
    shift_ = step;
    shifted_to_ = anchor;
  }

  unusual_for_ = unusual_for_ ? *unusual_for_ + elapsed : 0;
  const bool settled = shift_ == 0 && *unusual_for_ > settling_time;
  if (std::abs(change) > limit && !steady && !settled) return;
  usual_size_ = size;
  unusual_for_.reset();
  shift_ = 0;
}

float AnchorFilter::Axis::tremble(double height) const {
  return static_cast<float>(std::min(deviations_of_tremble * noise_.deviation(), largest_tremble * height));
}

bool AnchorFilter::Axis::resized() const { return unusual_for_ && *unusual_for_ <= settling_time; }

Anchor AnchorFilter::see(const Region& region, const Params& params, double clock) {
  const Box box = region.box();
  const double elapsed = clock - detected_at_.value_or(clock);
  const bool moving = interval_ > 0 && (elapsed <= longest_extrapolation || !region.seen());
  Anchor anchor{.place = anchor_of(region, params),
                .tremble = {x_.tremble(box.height()), y_.tremble(box.height())},
                .height = box.height(),
                .predicted = !region.seen(),
                .held = !region.seen() && elapsed > shortest_interval_ + clock_tolerance};
  if (moving)
    anchor.expected = Point{static_cast<float>(x_.expected(elapsed)), static_cast<float>(y_.expected(elapsed))};
  if (region.seen()) {
    x_.update(box.x1, box.x2, anchor.place.x, elapsed, moving ? interval_ : 0);
    y_.update(box.y1, box.y2, anchor.place.y, elapsed, moving ? interval_ : 0);
    detected_at_ = clock;
    interval_ = elapsed;
    if (elapsed > 0) shortest_interval_ = std::min(shortest_interval_, elapsed);
  }
  anchor.shift = {x_.shift(), y_.shift()};
  anchor.resized = y_.resized();
  return anchor;
}

Region first_sighting(const Region& region) {
  const Box now = region.box();
  Box first = region.first_box.value();
  const auto grow = [](float& low, float& high, float low_now, float high_now) {
    if (high - low >= high_now - low_now) return;
    // What the frame's top or left edge has cut off is known to be on that side.
    const bool cut_off = std::abs(low) < edge_share * (high_now - low_now);
    const float movement = cut_off ? high_now - high : static_cast<float>(minmod(low_now - low, high_now - high));
    low = low_now - movement;
    high = high_now - movement;
  };
  grow(first.x1, first.x2, now.x1, now.x2);
  grow(first.y1, first.y2, now.y1, now.y2);
  return Region::of(first);
}

}
