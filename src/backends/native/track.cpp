// ByteTrack (Zhang et al., 2022): high-score detections are matched first, and low-score ones then keep tracks alive.
#include <algorithm>
#include <array>

#include "backends/native/assignment.hpp"
#include "backends/native/state.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

/// The filter's noise is tuned for this time between frames, which also stands in where time does not advance.
constexpr double frame_interval = 1.0 / 30;
constexpr float high_score = 0.5F;
constexpr float loose_iou = 0.2F;
constexpr float strict_iou = 0.5F;
/// Detectors waver between similar classes, so another class makes a match less likely but not impossible.
constexpr float class_penalty = 0.3F;

/// A Kalman filter for one coordinate, with a constant-velocity model. Its noise grows with the size of the box.
class KalmanFilter {
 public:
  KalmanFilter(double position, double size)
      : position_(position),
        position_variance_(square(2 * position_noise * size)),
        velocity_variance_(square(10 * velocity_noise * size)) {}

  double position() const { return position_; }
  void halt() { velocity_ = 0; }

  void predict(double intervals, double size) {
    position_ += velocity_ * intervals;
    position_variance_ +=
        intervals * (2 * covariance_ + intervals * velocity_variance_ + square(position_noise * size));
    covariance_ += intervals * velocity_variance_;
    velocity_variance_ += intervals * square(velocity_noise * size);
  }

  void update(double seen, double size) {
    const double innovation_variance = position_variance_ + square(position_noise * size);
    const double position_gain = position_variance_ / innovation_variance;
    const double velocity_gain = covariance_ / innovation_variance;
    velocity_ += velocity_gain * (seen - position_);
    position_ += position_gain * (seen - position_);
    velocity_variance_ -= velocity_gain * covariance_;
    covariance_ *= 1 - position_gain;
    position_variance_ *= 1 - position_gain;
  }

 private:
  static constexpr double position_noise = 1.0 / 20;
  static constexpr double velocity_noise = 1.0 / 160;
  static double square(double value) { return value * value; }

  double position_;
  double velocity_ = 0;
  double position_variance_;
  double covariance_ = 0;
  double velocity_variance_;
};

/// Centre and size. An even index is a horizontal one.
std::array<double, 4> coordinates(const Box& box) {
  return {(box.x1 + box.x2) / 2.0, (box.y1 + box.y2) / 2.0, box.width(), box.height()};
}

class Track {
 public:
  Track(Region region, double now) : seen_(std::move(region)), began_at_(now), seen_at_(now) {
    const std::array<double, 4> values = coordinates(seen_.box());
    for (std::size_t index = 0; index < values.size(); ++index) filters_.emplace_back(values[index], size(index));
  }

  const Region& seen() const { return seen_; }
  float age(double now) const { return static_cast<float>(now - began_at_); }
  bool lost() const { return lost_; }
  bool lost_longer_than(double seconds, double now) const { return lost_ && now - seen_at_ > seconds + 1e-6; }

  void predict(double intervals) {
    for (std::size_t index = 0; index < filters_.size(); ++index) filters_[index].predict(intervals, size(index));
  }

  void see(const Region& region, double now) {
    seen_ = region;
    seen_at_ = now;
    lost_ = false;
    const std::array<double, 4> values = coordinates(region.box());
    for (std::size_t index = 0; index < values.size(); ++index) filters_[index].update(values[index], size(index));
  }

  /// A box that nobody sees keeps its size.
  void lose() {
    lost_ = true;
    filters_[2].halt();
    filters_[3].halt();
  }

  Box box() const {
    const auto edge = [&](std::size_t axis, double side) {
      return static_cast<float>(filters_[axis].position() +
                                (side * std::max(filters_[axis + 2].position(), size(axis) / 4) / 2));
    };
    return {edge(0, -1), edge(1, -1), edge(0, 1), edge(1, 1)};
  }

  /// The region as it was last seen, points and all, moved to where it should be by now.
  Region predicted(double now) const {
    const Transform move = Transform::onto(box()) * Transform::onto(seen_.box()).inverse();
    Region region = seen_;
    region.map = move * region.map;
    for (Point& point : region.points) point = move(point);
    region.parent.reset();
    region.age = age(now);
    return region;
  }

 private:
  double size(std::size_t index) const { return std::max(coordinates(seen_.box())[2 + (index % 2)], 1e-3); }

  Region seen_;
  double began_at_;
  double seen_at_;
  bool lost_ = false;
  std::vector<KalmanFilter> filters_;
};

class Tracker {
 public:
  List advance(const Data& input, double time, double lifetime, double hold) {
    const double seconds = time > time_ ? time - time_ : frame_interval;
    time_ = time;
    now_ += seconds;
    std::erase_if(tracks_, [&](const Track& track) { return track.lost_longer_than(std::max(lifetime, hold), now_); });
    for (Track& track : tracks_) track.predict(seconds / frame_interval);

    List result;
    if (!input.empty()) {
      std::vector<Region> regions = input.regions();
      std::erase_if(regions, [](const Region& region) { return !region.valid(); });
      observe(regions);
      result.assign(regions.begin(), regions.end());
    }
    for (const Track& track : tracks_)
      if (track.lost() ? hold > 0 && !track.lost_longer_than(hold, now_) : input.empty())
        result.emplace_back(track.predicted(now_));
    return result;
  }

 private:
  void observe(std::vector<Region>& regions) {
    for (Region& region : regions) region.id.reset();
    std::vector<bool> matched(tracks_.size());
    match(regions, matched, high_score, loose_iou, true);
    match(regions, matched, std::numeric_limits<float>::lowest(), strict_iou, false);
    // Every region gets an id, so a low-score one tries once more before it starts a track.
    match(regions, matched, std::numeric_limits<float>::lowest(), loose_iou, true);
    for (std::size_t index = 0; index < matched.size(); ++index)
      if (!matched[index]) tracks_[index].lose();
    for (Region& region : regions) {
      if (region.id) continue;
      region.id = next_id_++;
      region.age = 0;
      tracks_.emplace_back(region, now_);
    }
  }

  void match(std::vector<Region>& regions, std::vector<bool>& matched, float min_score, float min_iou, bool lost_too) {
    std::vector<Region*> rows;
    std::vector<Box> seen;
    for (Region& region : regions) {
      if (region.id || !(region.score.value_or(1) >= min_score)) continue;
      rows.push_back(&region);
      seen.push_back(region.box());
    }
    std::vector<std::size_t> columns;
    std::vector<Box> expected;
    for (std::size_t index = 0; index < tracks_.size(); ++index) {
      if (matched[index] || (!lost_too && tracks_[index].lost())) continue;
      columns.push_back(index);
      expected.push_back(tracks_[index].box());
    }
    std::vector<Pairing> pairings = overlaps(seen, expected);
    for (auto& [row, column, gain] : pairings)
      gain -= min_iou + (rows[row]->class_id == tracks_[columns[column]].seen().class_id ? 0 : class_penalty);
    const std::vector<int> pairs =
        best_assignment(pairings, static_cast<int>(rows.size()), static_cast<int>(columns.size()));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (pairs[row] < 0) continue;
      const std::size_t index = columns[pairs[row]];
      matched[index] = true;
      rows[row]->id = tracks_[index].seen().id;
      rows[row]->age = tracks_[index].age(now_);
      tracks_[index].see(*rows[row], now_);
    }
  }

  std::vector<Track> tracks_;
  std::int64_t next_id_ = 1;
  /// The last frame's timestamp, and a clock that follows the timestamps but only goes forward.
  double time_ = 0;
  double now_ = 0;
};

void run_track(const Operation& operation, Call& call) {
  // Before anything has looked, an empty list would say that nothing is there.
  if (call.inputs[0].empty() && !call.state.has_value()) return;
  call.outputs[0] = state_of<Tracker>(call).advance(call.inputs[0], call.time, operation.params.number("lifetime"),
                                                    operation.params.number("hold"));
}

[[maybe_unused]] const bool added = add_kernel("native", {.op = "track", .run = run_track});

}
}
