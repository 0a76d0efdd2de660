// One detection, and what is known of one thing that is followed.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "backends/native/tracking/box_filter.hpp"
#include "skerry/data.hpp"

namespace skerry::tracking {

struct Detection {
  /// A region whose score is `threshold` is just strong. `vector` may be empty.
  Detection(const Region& region, double threshold, std::span<const double> vector = {});

  bool strong() const { return score >= 0.5; }

  const Region* region;
  Box box;
  /// From 0 to 1, and stretched so that the threshold is at 0.5.
  double score;
  Measurement measurement;
  /// Of length 1, or empty.
  std::vector<float> appearance;
};

/// The class that a track has had most. Of two that are level, the one that got there first leads.
class ClassVote {
 public:
  void add(const Region& region);
  bool agrees_with(const Region& region) const { return tallies_.front().is_for(region); }
  void apply_to(Region& region) const;

 private:
  struct Tally {
    std::optional<int> class_id;
    std::string label;
    std::int64_t votes = 0;

    bool is_for(const Region& region) const { return class_id == region.class_id && label == region.label; }
  };

  /// The most votes first.
  std::vector<Tally> tallies_;
};

/// What is left of strong sightings that are long past.
inline constexpr double negligible_evidence = 0.05;

struct Track {
  Track(const Detection& first, const Noise& noise, double now)
      : filter(first.measurement, noise), first_box(first.box), began_at(now) {}

  bool believed() const { return evidence >= 1; }
  /// Whether it is something that the detector keeps half seeing, such as a bin that looks like a person.
  bool is_clutter() const { return std::abs(evidence) < negligible_evidence && !lost && sightings >= 3; }
  /// The cosine similarity of their appearances, if both have one.
  std::optional<double> similarity_to(const Detection& detection) const;
  /// Notes all of a detection but its box, which is for the filter.
  void see(const Detection& detection, double now);

  BoxFilter filter;
  /// Its region as it was last given, or would have been.
  Data region;
  std::optional<std::int64_t> id;
  Box first_box;
  double began_at;
  /// Of its last detection. Unlike the filter's boxes, this one does not move with the camera.
  Box last_box;
  double seen_at = 0;
  /// For how long after that it may still be found again.
  double lifetime = 0;
  double score = 0;
  /// It grows with strong sightings, fades with misses, and turns negative while the track duplicates another.
  double evidence = 0;
  std::int64_t sightings = 0;
  /// The last look missed it.
  bool lost = false;
  /// Its last box only overlapped the predicted one, and was not likely.
  bool misfit = false;
  /// Since when it has been believed and yet a duplicate of an older track.
  std::optional<double> duplicate_since;
  ClassVote vote;
  std::vector<float> appearance;
};

}
