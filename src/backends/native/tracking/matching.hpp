// Which detection of a frame belongs to which track.
//
// A pair's gain is a log-likelihood ratio: that the detection is the track's, against that it is something else. The
// best assignment is found in rounds, each among those that are still free, so that a doubtful pair never displaces a
// good one. As in ByteTrack (Zhang et al., 2022), weak boxes come after strong ones.
#pragma once

#include <span>
#include <vector>

#include "backends/native/tracking/assignment.hpp"
#include "backends/native/tracking/scene.hpp"
#include "backends/native/tracking/track.hpp"

namespace skerry::tracking {

class Matching {
 public:
  static constexpr int none = -1;
  /// What a pair rests on.
  enum class Basis : std::uint8_t { motion, turn, overlap, appearance, guess };

  /// It finds the pairs that are near enough. `similarity` is that above which two appearances are of one thing.
  Matching(std::span<const Detection> detections, std::span<const Track> tracks, const Noise& noise, double similarity,
           double now);

  /// The first round: strong boxes, with the tracks that have had one. It forgets all pairs, so it can be repeated once
  /// the camera's shift is known.
  void match_strong(const Noise& noise);
  void match_the_rest(const Noise& noise);

  int track_of(int detection) const { return track_of_[detection]; }
  int detection_of(int track) const { return detection_of_[track]; }
  Basis basis_of(int track) const { return bases_[track]; }
  /// The tracks in whose gates a detection lies, as the pairs' columns.
  std::span<const Pairing> neighbours(int detection) const;
  /// Whether a detection is a second report of something whose believed track has another.
  bool is_duplicate(int detection) const;
  /// The same for a believed track's own detection, which takes more, and an older track.
  bool duplicates_older(int track) const;

 private:
  template <class Gain>
  void assign(std::span<const Pairing> pairs, Basis basis, const Gain& gain_of);
  template <class Test>
  bool any_believed_beside(int detection, const Test& test) const;
  void release(int detection);
  double gain(const Detection& detection, const Track& track, const BoxFilter& filter, const Noise& noise) const;
  double likeness(const Detection& detection, const Track& track) const;
  double overlap_gain(int row, const Track& track) const;
  bool is_unrivalled(int row, const Track& track) const;
  void match_turned(const Noise& noise);
  void match_by_appearance(const Noise& noise);

  std::span<const Detection> detections_;
  std::span<const Track> tracks_;
  double similarity_;
  double now_;
  /// Rows are detections, and columns tracks. They are sorted by row, and `first_near_` has where each row's begin.
  std::vector<Pairing> near_;
  std::vector<std::size_t> first_near_;
  std::vector<int> track_of_;
  std::vector<int> detection_of_;
  std::vector<Basis> bases_;
};

}
