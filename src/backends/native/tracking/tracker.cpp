#include "backends/native/tracking/tracker.hpp"

#include <algorithm>
#include <cmath>

#include "backends/native/boxes.hpp"
#include "backends/native/state.hpp"

namespace skerry::tracking {
namespace {

/// One sighting is never enough.
constexpr double most_evidence = 0.85;
/// What a miss leaves of a tentative track's evidence, and what a weak sighting does.
constexpr double left_by_miss = 0.4;
constexpr double left_by_weak = 0.7;
/// Below 0, so that a few frames on which a duplicate strays do not confirm it.
constexpr double duplicate_evidence = -1;
/// Things that pass one another coincide for less than this.
constexpr double duplicate_seconds = 0.7;

}

void Tracker::advance_to(double now) {
  std::erase_if(tracks_, [&](const Track& track) {
    return track.lost && now - track.seen_at > track.lifetime + clock_tolerance;
  });
  for (Track& track : tracks_) {
    if (track.lost) track.filter.freeze_size();
    track.filter.predict(now - now_, scene_.noise());
  }
  now_ = now;
}

void Tracker::move_camera(const Transform& motion) {
  for (Track& track : tracks_) track.filter.transform(motion);
}

/// The `settled` ones are those whose errors and speed say something of the scene.
std::vector<Scene::Residual> Tracker::residuals(const Matching& matching, std::span<const Detection> detections,
                                                bool settled) const {
  std::vector<Scene::Residual> found;
  found.reserve(detections.size());
  for (int row = 0; row < std::ssize(detections); ++row) {
    if (matching.track_of(row) == Matching::none || !detections[row].strong()) continue;
    const Track& track = tracks_[matching.track_of(row)];
    if (track.lost || (settled && (!track.believed() || track.sightings < 3))) continue;
    found.push_back({track.filter.compare(detections[row].measurement, scene_.noise()),
                     {track.filter.speed(0), track.filter.speed(1)}});
  }
  return found;
}

/// Moves all tracks, the lost ones too, by the error that the matched ones share. Returns whether there was one.
bool Tracker::follow_camera(const Matching& matching, std::span<const Detection> detections) {
  const auto shifts = scene_.estimate_shift(residuals(matching, detections, false), interval_);
  // About half of a pan goes on, and a jerk between two quick frames says little of it.
  const double lasting = 0.5 / std::max(interval_, 0.2);
  for (const std::size_t axis : {0, 1})
    for (const auto& [pixels, variance] = shifts[axis]; Track& track : tracks_)
      track.filter.shift(axis, pixels, variance, lasting * pixels);
  return shifts[0].variance > 0 || shifts[1].variance > 0;
}

void Tracker::update(Track& track, const Detection& detection, Matching::Basis basis) {
  using Basis = Matching::Basis;
  const Noise& noise = scene_.noise();
  if (basis == Basis::turn) track.filter = track.filter.without_momentum(now_ - track.seen_at, noise);
  // One odd box is the detector's slip. Two in a row are a change, and so is a second box that the first did not lead
  // to.
  const bool changed = basis == Basis::guess || (basis == Basis::overlap && (track.misfit || track.sightings == 1));
  track.misfit = basis == Basis::overlap;
  if (basis == Basis::appearance) {
    track.filter = BoxFilter(detection.measurement, noise);
  } else if (changed) {
    track.filter.restart(detection.measurement, now_ - track.seen_at, noise);
  } else {
    track.filter.update(detection.measurement, noise);
  }
}

/// Frames that follow each other closely look alike, and so each adds less. At 30 a second, it takes two sightings that
/// score 0.8, or five that score 0.6. At 2 a second, two that score 0.6 do.
double Tracker::evidence_of(const Detection& detection) const {
  if (!detection.strong()) return 0;
  return (detection.score - 0.47) * 1.6 * std::sqrt(std::max(30 * interval_, 1.0));
}

/// The strongest go first, so that of two reports of one thing, the better one is believed.
void Tracker::weigh_evidence(const Matching& matching, std::span<const Detection> detections) {
  std::vector<int> rows;
  for (int row = 0; row < std::ssize(detections); ++row) {
    const int index = matching.track_of(row);
    if (index == Matching::none || matching.basis_of(index) == Matching::Basis::guess) continue;
    if (!tracks_[index].believed() && detections[row].strong()) rows.push_back(row);
  }
  std::ranges::stable_sort(rows, std::greater(), [&](int row) { return detections[row].score; });
  for (const int row : rows) {
    // A box within a believed one may be a part of that, or somebody behind it. Time tells.
    const Box& box = detections[row].box;
    double covered = 0;
    for (const Pairing& pair : matching.neighbours(row))
      if (const int other = matching.detection_of(pair.column);
          other != Matching::none && tracks_[pair.column].believed())
        covered = std::max<double>(covered, area(intersection(box, detections[other].box)) / area(box));
    Track& track = tracks_[matching.track_of(row)];
    // Until it is given, a track begins with the sightings that it may come to be believed for.
    if (!track.id && track.evidence < negligible_evidence) {
      track.first_box = box;
      track.began_at = now_;
    }
    const double added = std::min(evidence_of(detections[row]) * (1 - (covered / 2)), most_evidence);
    track.evidence = matching.is_duplicate(row) ? duplicate_evidence : track.evidence + added;
  }
}

/// Two reports of one thing may have been apart for long enough that both were believed.
void Tracker::drop_duplicates(const Matching& matching) {
  for (int index = 0; index < std::ssize(tracks_); ++index) {
    Track& track = tracks_[index];
    if (!track.believed() || !matching.duplicates_older(index)) {
      track.duplicate_since.reset();
      continue;
    }
    if (!track.duplicate_since) track.duplicate_since = now_;
    if (now_ - *track.duplicate_since < duplicate_seconds) continue;
    track.evidence = duplicate_evidence;
    // Its readers will take it for ended, so it must not come back under that id.
    if (settings_.confirm) track.id.reset();
  }
}

void Tracker::record(Track& track, const Detection& detection, List& given) {
  const bool is_first = !track.id;
  // It is lost from the look that misses it, which is about one interval from now.
  track.lifetime = std::max(settings_.lifetime + std::min(interval_, settings_.lifetime), settings_.hold);
  if (settings_.confirm && !track.believed()) return;
  if (is_first) track.id = next_id_++;
  Region region = *detection.region;
  region.first_box = is_first && settings_.confirm ? std::optional(track.first_box) : std::nullopt;
  region.id = track.id;
  region.age = now_ - track.began_at;
  region.lifetime = track.lifetime + (2 * clock_tolerance);
  if (settings_.confirm) track.vote.apply_to(region);
  track.region = given.emplace_back(std::move(region));
}

List Tracker::observe(std::span<const Detection> detections) {
  Matching matching(detections, tracks_, scene_.noise_before_shift(), settings_.similarity, now_);
  interval_ = now_ - looked_at_.value_or(now_);
  looked_at_ = now_;
  matching.match_strong(scene_.noise_before_shift());
  if (follow_camera(matching, detections)) matching.match_strong(scene_.noise());
  matching.match_the_rest(scene_.noise());
  scene_.learn(residuals(matching, detections, true), interval_);

  for (int index = 0; index < std::ssize(tracks_); ++index) {
    Track& track = tracks_[index];
    if (const int row = matching.detection_of(index); row != Matching::none) {
      update(track, detections[row], matching.basis_of(index));
      track.see(detections[row], now_);
      if (!track.believed() && !detections[row].strong()) track.evidence *= left_by_weak;
    } else {
      track.lost = true;
      if (!track.believed()) track.evidence *= left_by_miss;
    }
  }
  weigh_evidence(matching, detections);
  drop_duplicates(matching);

  List given;
  given.reserve(detections.size());
  std::vector<Track> born;
  for (int row = 0; row < std::ssize(detections); ++row) {
    const Detection& detection = detections[row];
    const bool is_new = matching.track_of(row) == Matching::none;
    Track& track = is_new ? born.emplace_back(detection, scene_.noise(), now_) : tracks_[matching.track_of(row)];
    if (is_new) {
      track.see(detection, now_);
      track.evidence =
          matching.is_duplicate(row) ? duplicate_evidence : std::min(evidence_of(detection), most_evidence);
    }
    record(track, detection, given);
  }
  std::ranges::move(born, std::back_inserter(tracks_));
  add_predicted(given, true);
  return given;
}

List Tracker::coast() const {
  List given;
  add_predicted(given, false);
  return given;
}

void Tracker::add_predicted(List& given, bool only_lost) const {
  for (const Track& track : tracks_) {
    const bool held = settings_.hold > 0 && now_ - track.seen_at <= settings_.hold + clock_tolerance;
    if (!track.id || (settings_.confirm && !track.believed()) || (track.lost ? !held : only_lost)) continue;
    Region region = moved(track.region.region(), track.last_box, track.filter.box());
    region.age = now_ - track.began_at;
    given.emplace_back(std::move(region));
  }
}

bool Tracker::believes_nothing() const {
  const auto lasts = [&](const Track& track) { return track.sightings >= 10 && track.seen_at - track.began_at >= 3; };
  return next_id_ == 1 && std::ranges::any_of(tracks_, lasts);
}

}
