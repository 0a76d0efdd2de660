#include "backends/native/pacing/follower.hpp"

#include <algorithm>
#include <cmath>

#include "backends/native/boxes.hpp"
#include "backends/native/luma.hpp"

namespace skerry::pacing {
namespace {

constexpr int side = Follower::side;
/// How many cells the search reaches each way, and the side of what it reads.
constexpr int reach = 8;
constexpr int window_side = side + (2 * reach);
constexpr int taps = 2;

using Window = std::array<std::int16_t, std::size_t{window_side} * window_side>;

/// A box's rim is mostly background.
Box middle_of(const Box& box) {
  constexpr float share = 0.75F;
  constexpr float least_side = 8;
  const float half_width = std::max(box.width() * share, least_side) / 2;
  const float half_height = std::max(box.height() * share, least_side) / 2;
  const Point centre{(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2};
  return {centre.x - half_width, centre.y - half_height, centre.x + half_width, centre.y + half_height};
}

/// The mean square of the difference at one place in the window. Most of an even difference is put down to exposure.
float difference(const std::int16_t* pattern, const Window& window, int x, int y) {
  constexpr float exposure_share = 0.8F;
  int count = 0;
  int sum = 0;
  int squares = 0;
  for (int row = 0; row < side; ++row) {
    const std::int16_t* seen = pattern + (std::ptrdiff_t{row} * side);
    const std::int16_t* now = &window[((y + row) * window_side) + x];
    for (int column = 0; column < side; ++column) {
      const auto inside = static_cast<std::int16_t>((seen[column] | now[column]) >= 0);
      const auto apart = static_cast<std::int16_t>((now[column] - seen[column]) * inside);
      count += inside;
      sum += apart;
      squares += apart * apart;
    }
  }
  if (count < side * side / 4) return 255 * 255;
  const float mean = static_cast<float>(sum) / static_cast<float>(count);
  return (static_cast<float>(squares) / static_cast<float>(count)) - (exposure_share * mean * mean);
}

/// Where a parabola through three values is lowest, from the middle one.
float lowest_between(float before, float middle, float after) {
  const float curvature = before + after - (2 * middle);
  // An exact match is not moved.
  return middle > 0 && curvature > 0 ? std::clamp((before - after) / (2 * curvature), -0.5F, 0.5F) : 0;
}

/// A box's two sides along one axis. They go no further out of the frame than they were.
std::pair<float, float> shifted(float from, float to, float shift, float length) {
  // Detectors often leave a box that the frame cuts a little short of the edge.
  const float near = std::min(0.012F * length, 0.1F * (to - from));
  const auto moved_side = [&](float place, float edge) {
    return std::clamp(std::abs(place - edge) <= near ? place : place + shift, std::min(from, 0.0F),
                      std::max(to, length));
  };
  const float first = moved_side(from, 0);
  return {first, std::max(first, moved_side(to, length))};
}

}

Region carried(const Region& region, const Box& to) {
  Region there = moved(region, region.box(), to);
  there.parent = region.parent;
  return there;
}

Follower::Follower(const Image& frame, const Box& seen, double clock, Point velocity)
    : seen_(seen), box_(seen), patch_(middle_of(seen)), velocity_(velocity), clock_(clock) {
  sample_luma<taps>(frame, patch_, {side, side}, template_);
  // Without it, noise on a flat patch would count as a mismatch.
  constexpr float noise_variance = 100;
  float sum = 0;
  float squares = 0;
  for (const float level : template_) {
    sum += level;
    squares += level * level;
  }
  constexpr float cells = side * side;
  variance_ = (squares / cells) - (sum * sum / (cells * cells)) + noise_variance;
}

/// Gives the best shift within reach of the guess. Of equal matches the nearest wins.
Point Follower::search(const Image& frame, Point guess) {
  const Point cell{patch_.width() / side, patch_.height() / side};
  const Point margin{cell.x * reach, cell.y * reach};
  Window window;
  sample_luma<taps>(frame,
                    {patch_.x1 + guess.x - margin.x, patch_.y1 + guess.y - margin.y, patch_.x2 + guess.x + margin.x,
                     patch_.y2 + guess.y + margin.y},
                    {window_side, window_side}, window);
  const auto mismatch_at = [&](int x, int y) {
    return difference(template_.data(), window, std::clamp(x, -reach, reach) + reach,
                      std::clamp(y, -reach, reach) + reach) /
           variance_;
  };
  constexpr float cost_of_distance = 0.0075F;
  int best_x = 0;
  int best_y = 0;
  float lowest = mismatch_at(0, 0);
  const auto consider = [&](int x, int y) {
    const float distance_cost = cost_of_distance * static_cast<float>((x * x) + (y * y));
    if (distance_cost >= lowest || std::max(std::abs(x), std::abs(y)) > reach) return;
    const float cost = mismatch_at(x, y) + distance_cost;
    if (cost >= lowest) return;
    lowest = cost;
    best_x = x;
    best_y = y;
  };
  // Every second place, then the neighbours of the best and of the guess.
  for (int y = -reach; y <= reach; y += 2)
    for (int x = -reach; x <= reach; x += 2) consider(x, y);
  for (const auto& [near_x, near_y] : {std::pair(best_x, best_y), std::pair(0, 0)})
    for (int y = -1; y <= 1; ++y)
      for (int x = -1; x <= 1; ++x) consider(near_x + x, near_y + y);

  const float best = mismatch_at(best_x, best_y);
  mismatch_ = std::min(best, 1.0F);
  const float x = lowest_between(mismatch_at(best_x - 1, best_y), best, mismatch_at(best_x + 1, best_y));
  const float y = lowest_between(mismatch_at(best_x, best_y - 1), best, mismatch_at(best_x, best_y + 1));
  return {guess.x + ((static_cast<float>(best_x) + x) * cell.x), guess.y + ((static_cast<float>(best_y) + y) * cell.y)};
}

void Follower::follow(const Image& frame, double clock) {
  const auto elapsed = static_cast<float>(clock - clock_);
  clock_ = clock;
  const Point shift = search(frame, {shift_.x + (velocity_.x * elapsed), shift_.y + (velocity_.y * elapsed)});
  constexpr float smoothing = 0.7F;
  velocity_ = {std::lerp(velocity_.x, (shift.x - shift_.x) / elapsed, smoothing),
               std::lerp(velocity_.y, (shift.y - shift_.y) / elapsed, smoothing)};
  shift_ = shift;

  const auto [x1, x2] = shifted(seen_.x1, seen_.x2, shift.x, static_cast<float>(frame.width()));
  const auto [y1, y2] = shifted(seen_.y1, seen_.y2, shift.y, static_cast<float>(frame.height()));
  box_ = {x1, y1, x2, y2};
}

}
