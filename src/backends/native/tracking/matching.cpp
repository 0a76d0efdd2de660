#include "backends/native/tracking/matching.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "backends/native/boxes.hpp"

namespace skerry::tracking {
namespace {

// What a pair's gain must exceed: a strong box's with a believed track, and with one that is not yet; a weak box's; and
// a strong box's with a track that would have had to stop or turn, among other tracks and alone.
constexpr double believed_bar = -1;
constexpr double tentative_bar = 1;
constexpr double weak_bar = 2;
constexpr double turn_bar = 3;
constexpr double unrivalled_turn_bar = 1;
/// A weak box that no believed track wants can do no harm, and is better off with an old id than a new one.
constexpr double leftover_bar = -2;
constexpr double guess_bar = -4;

// What adds to a gain. Something's score changes slowly, so that too tells neighbours apart.
constexpr double score_weight = 5;
constexpr double usual_score = 0.7;
constexpr double score_change_cost = 4;
constexpr double lost_cost = 2;
/// Detectors waver between similar classes, so another class makes a pair less likely but not impossible.
constexpr double class_cost = 2;
/// Once a track is lost, another may stand in its place, so a different look weighs more than any position.
constexpr double appearance_weight = 8;
constexpr double lost_appearance_weight = 16;

// The IoU with which a box that is not likely, such as one that has lost its lower half, still continues a track: among
// other tracks and alone, and what another class adds to that.
constexpr double least_overlap = 0.35;
constexpr double unrivalled_overlap = 0.2;
constexpr double class_overlap = 0.2;

constexpr double duplicate_overlap = 0.65;
/// Detectors let neighbours through up to an IoU of 0.7, and two who stand so may both be real.
constexpr double believed_duplicate_overlap = 0.75;
/// In sizes, on each side of the predicted box.
constexpr double widest_gate = 4;

/// Whether one box is the other with a part cut off, as an upper body is of a person: three of their sides agree.
bool share_three_sides(const Box& a, const Box& b) {
  constexpr float tolerance = 0.12F;
  const float across = tolerance * std::min(a.width(), b.width());
  const float down = tolerance * std::min(a.height(), b.height());
  const std::array agree{std::abs(a.x1 - b.x1) < across, std::abs(a.x2 - b.x2) < across, std::abs(a.y1 - b.y1) < down,
                         std::abs(a.y2 - b.y2) < down};
  return std::ranges::count(agree, true) >= 3;
}

bool are_of_one_thing(const Detection& a, const Detection& b, double enough_overlap) {
  const float overlap = iou_of(a.box, b.box);
  // A bicycle is a part of its rider's box too.
  return overlap > enough_overlap ||
         (overlap > least_overlap && a.region->class_id == b.region->class_id && share_three_sides(a.box, b.box));
}

/// Where a track's box may be. The bounds keep the pairs few, however long ago it was seen.
Box gate_of(const Track& track, const Noise& noise) {
  if (track.lost) return track.filter.gate(noise, track.believed() ? widest_gate : 0);
  return bounds(track.filter.gate(noise, widest_gate), track.last_box);
}

}

Matching::Matching(std::span<const Detection> detections, std::span<const Track> tracks, const Noise& noise,
                   double similarity, double now)
    : detections_(detections), tracks_(tracks), similarity_(similarity), now_(now), bases_(tracks.size()) {
  std::vector<Box> boxes(detections.size());
  std::ranges::transform(detections, boxes.begin(), &Detection::box);
  std::vector<Box> gates(tracks.size());
  std::ranges::transform(tracks, gates.begin(), [&](const Track& track) { return gate_of(track, noise); });
  near_ = overlaps(boxes, gates);
  first_near_ = sort_by_row(near_, static_cast<int>(detections.size()));
}

std::span<const Pairing> Matching::neighbours(int detection) const {
  return std::span(near_).subspan(first_near_[detection], first_near_[detection + 1] - first_near_[detection]);
}

/// `test` gets each believed track near the detection that has another one, and that other.
template <class Test>
bool Matching::any_believed_beside(int detection, const Test& test) const {
  return std::ranges::any_of(neighbours(detection), [&](const Pairing& pair) {
    const Track& track = tracks_[pair.column];
    const int other = detection_of_[pair.column];
    return other != none && other != detection && track.believed() && !track.lost && test(track, detections_[other]);
  });
}

bool Matching::is_duplicate(int detection) const {
  return any_believed_beside(detection, [&](const Track& /*track*/, const Detection& other) {
    return are_of_one_thing(detections_[detection], other, duplicate_overlap);
  });
}

bool Matching::duplicates_older(int track) const {
  const int detection = detection_of_[track];
  return detection != none && any_believed_beside(detection, [&](const Track& beside, const Detection& other) {
           return beside.id && beside.id < tracks_[track].id &&
                  are_of_one_thing(detections_[detection], other, believed_duplicate_overlap);
         });
}

/// From -1 to 1. It is 0 where nothing is known, and a little below the threshold, as for something half hidden.
/// That allowance fades while a track is lost, and its place says ever less.
double Matching::likeness(const Detection& detection, const Track& track) const {
  const double above = (track.similarity_to(detection).value_or(similarity_) - similarity_) / (1 - similarity_);
  const double lost_seconds = track.lost ? now_ - track.seen_at : 0;
  return above >= 0 ? above : std::clamp(above + (0.8 / (1 + (lost_seconds * lost_seconds))), -1.0, 0.0);
}

double Matching::gain(const Detection& detection, const Track& track, const BoxFilter& filter,
                      const Noise& noise) const {
  return filter.log_likelihood(detection.measurement, noise) + (score_weight * (detection.score - usual_score)) -
         (track.lost ? lost_cost : score_change_cost * std::abs(detection.score - track.score)) -
         (track.vote.agrees_with(*detection.region) ? 0 : class_cost) +
         ((track.lost ? lost_appearance_weight : appearance_weight) * likeness(detection, track));
}

/// Whether no other believed track is near the detection. In a crowd, an odd box is often a slip of a neighbour's.
bool Matching::is_unrivalled(int row, const Track& track) const {
  return std::ranges::none_of(neighbours(row), [&](const Pairing& pair) {
    return tracks_[pair.column].believed() && &tracks_[pair.column] != &track;
  });
}

double Matching::overlap_gain(int row, const Track& track) const {
  const Detection& detection = detections_[row];
  const float predicted = iou_of(detection.box, track.filter.box());
  const float either = std::max(predicted, iou_of(detection.box, track.last_box));
  if (either < unrivalled_overlap) return 0;
  const double cost =
      (track.vote.agrees_with(*detection.region) ? 0 : class_overlap) + std::max(-likeness(detection, track), 0.0);
  if (!track.lost && (share_three_sides(detection.box, track.last_box) || is_unrivalled(row, track)))
    return either - unrivalled_overlap - cost;
  return detection.strong() || !track.believed() ? predicted - least_overlap - cost : 0;
}

/// One round, among those of the pairs that are free at both ends.
template <class Gain>
void Matching::assign(std::span<const Pairing> pairs, Basis basis, const Gain& gain_of) {
  std::vector<Pairing> gainful;
  for (const auto& [row, column, overlap] : pairs) {
    if (track_of_[row] != none || detection_of_[column] != none) continue;
    if (const double gain = gain_of(row, tracks_[column]); gain > 0)
      gainful.push_back({row, column, static_cast<float>(gain)});
  }
  if (gainful.empty()) return;
  const std::vector<int> chosen =
      best_assignment(std::move(gainful), static_cast<int>(detections_.size()), static_cast<int>(tracks_.size()));
  for (int row = 0; row < std::ssize(chosen); ++row) {
    if (chosen[row] == none) continue;
    track_of_[row] = chosen[row];
    detection_of_[chosen[row]] = row;
    bases_[chosen[row]] = basis;
  }
}

void Matching::release(int detection) {
  if (track_of_[detection] != none) detection_of_[std::exchange(track_of_[detection], none)] = none;
}

void Matching::match_strong(const Noise& noise) {
  track_of_.assign(detections_.size(), none);
  detection_of_.assign(tracks_.size(), none);
  assign(near_, Basis::motion, [&](int row, const Track& track) {
    if (!detections_[row].strong() || track.evidence <= 0) return 0.0;
    return gain(detections_[row], track, track.filter, noise) - (track.believed() ? believed_bar : tentative_bar);
  });
}

void Matching::match_the_rest(const Noise& noise) {
  const auto by_motion = [&](bool strong, double bar, const auto& takes_part) {
    assign(near_, Basis::motion, [&](int row, const Track& track) {
      const Detection& detection = detections_[row];
      return detection.strong() == strong && takes_part(track) ? gain(detection, track, track.filter, noise) - bar : 0;
    });
  };
  const auto by_overlap = [&](bool believed) {
    assign(near_, Basis::overlap,
           [&](int row, const Track& track) { return track.believed() == believed ? overlap_gain(row, track) : 0; });
  };
  const auto tentative = [](const Track& track) { return !track.believed(); };

  match_by_appearance(noise);
  // Clutter competes for its own boxes, or a track that is hidden beside it would stay on it.
  by_motion(false, weak_bar, [](const Track& track) { return track.believed() || track.is_clutter(); });
  match_turned(noise);
  by_overlap(true);
  // A lost track must not live on as the duplicate of another.
  for (int row = 0; row < std::ssize(detections_); ++row)
    if (track_of_[row] != none && tracks_[track_of_[row]].lost && is_duplicate(row)) release(row);

  by_motion(true, tentative_bar, tentative);
  by_motion(false, leftover_bar, tentative);
  by_overlap(false);
  // Something fast is far from its first box at the second look. The third shows whether the guess was right.
  assign(near_, Basis::guess, [&](int row, const Track& track) {
    const bool takes_part = detections_[row].strong() && track.sightings == 1 && track.evidence > 0 && !track.lost;
    return takes_part ? gain(detections_[row], track, track.filter, noise) - guess_bar : 0;
  });
}

/// With few detections a second, something may stop or turn round between two of them. That is not assumed of a lost
/// track, since where one thing has just left the picture, the next often comes in.
void Matching::match_turned(const Noise& noise) {
  const auto turned = [&](const Track& track) { return track.filter.without_momentum(now_ - track.seen_at, noise); };
  std::vector<Box> boxes(detections_.size());
  for (std::size_t row = 0; row < boxes.size(); ++row)
    if (track_of_[row] == none && detections_[row].strong()) boxes[row] = detections_[row].box;
  std::vector<Box> gates(tracks_.size());
  for (std::size_t column = 0; column < gates.size(); ++column)
    if (const Track& track = tracks_[column]; detection_of_[column] == none && track.believed() && !track.lost)
      gates[column] = turned(track).gate(noise, widest_gate);
  assign(overlaps(boxes, gates), Basis::turn, [&](int row, const Track& track) {
    return gain(detections_[row], track, turned(track), noise) -
           (is_unrivalled(row, track) ? unrivalled_turn_bar : turn_bar);
  });
}

/// Re-identification: a believed track takes a box that looks like it, anywhere that it can have got to by now, and
/// also from a tentative track.
void Matching::match_by_appearance(const Noise& noise) {
  std::vector<Box> boxes(detections_.size());
  for (std::size_t row = 0; row < boxes.size(); ++row) {
    const bool wanted = track_of_[row] != none && tracks_[track_of_[row]].believed();
    if (!wanted && detections_[row].strong() && !detections_[row].appearance.empty()) boxes[row] = detections_[row].box;
  }
  std::vector<Box> gates(tracks_.size());
  for (std::size_t column = 0; column < gates.size(); ++column)
    if (const Track& track = tracks_[column];
        detection_of_[column] == none && track.believed() && !track.appearance.empty())
      gates[column] = track.filter.without_momentum(now_ - track.seen_at, noise).gate(noise, HUGE_VAL);
  const auto likeness_of = [&](int row, const Track& track) { return likeness(detections_[row], track); };
  const std::vector<Pairing> pairs = overlaps(boxes, gates);
  for (const Pairing& pair : pairs)
    if (likeness_of(pair.row, tracks_[pair.column]) > 0) release(pair.row);
  assign(pairs, Basis::appearance, likeness_of);
}

}
