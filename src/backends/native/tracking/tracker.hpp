// The life of tracks: each frame predicts them, each look of the detector matches them, and evidence confirms them.
#pragma once

#include <span>
#include <vector>

#include "backends/native/tracking/matching.hpp"

namespace skerry::tracking {

class Tracker {
 public:
  /// As the op `track` has them.
  struct Settings {
    double lifetime = 0;
    double hold = 0;
    bool confirm = false;
    double similarity = 0;
  };

  /// They may change between two frames.
  void configure(const Settings& settings) { settings_ = settings; }

  /// Begins a frame, at a later time than the last. Then comes one of `observe` and `coast`.
  void advance_to(double now);
  /// The camera has moved so since the last frame.
  void move_camera(const Transform& motion);
  /// Gives the detections with their ids, in their order, and then the lost tracks that it holds.
  List observe(std::span<const Detection> detections);
  /// For a frame on which nobody has looked.
  List coast() const;

  /// Whether it has followed something for long, but has never believed in anything.
  bool believes_nothing() const;

 private:
  std::vector<Scene::Residual> residuals(const Matching& matching, std::span<const Detection> detections,
                                         bool settled) const;
  bool follow_camera(const Matching& matching, std::span<const Detection> detections);
  void update(Track& track, const Detection& detection, Matching::Basis basis);
  void weigh_evidence(const Matching& matching, std::span<const Detection> detections);
  void drop_duplicates(const Matching& matching);
  double evidence_of(const Detection& detection) const;
  void record(Track& track, const Detection& detection, List& given);
  void add_predicted(List& given, bool only_lost) const;

  Settings settings_;
  Scene scene_;
  std::vector<Track> tracks_;
  std::int64_t next_id_ = 1;
  double now_ = 0;
  std::optional<double> looked_at_;
  /// The time between the last two looks, or 0.
  double interval_ = 0;
};

}
