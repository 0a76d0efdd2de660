#include "backends/native/tracking/track.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace skerry::tracking {
namespace {

double stretched_score(const Region& region, double threshold) {
  if (!region.score) return 1;
  // Scores are floats, so one that reads as the threshold must reach it.
  const double least = static_cast<float>(threshold);
  const double score = *region.score;
  if (score >= 1) return 1;
  if (score >= least) return 0.5 + ((score - least) / (1 - least) / 2);
  return score > 0 ? score / least / 2 : 0;
}

double dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

/// A vector without a direction becomes empty.
void normalize(std::vector<float>& vector) {
  const auto length = static_cast<float>(std::sqrt(dot(vector, vector)));
  if (!std::isnormal(length)) vector.clear();
  for (float& element : vector) element /= length;
}

}

Detection::Detection(const Region& region, double threshold, std::span<const double> vector)
    : region(&region),
      box(region.box()),
      score(stretched_score(region, threshold)),
      measurement(box, score),
      appearance(vector.begin(), vector.end()) {
  normalize(appearance);
}

void ClassVote::add(const Region& region) {
  // Labels may be texts that were read, and differ without end.
  constexpr std::size_t most_tallies = 16;
  auto tally = std::ranges::find_if(tallies_, [&](const Tally& each) { return each.is_for(region); });
  if (tally == tallies_.end()) {
    if (tallies_.size() == most_tallies) tallies_.pop_back();
    tally = tallies_.insert(tallies_.end(), {region.class_id, region.label});
  }
  for (++tally->votes; tally != tallies_.begin() && tally->votes > std::prev(tally)->votes; --tally)
    std::iter_swap(tally, std::prev(tally));
}

void ClassVote::apply_to(Region& region) const {
  region.class_id = tallies_.front().class_id;
  region.label = tallies_.front().label;
}

std::optional<double> Track::similarity_to(const Detection& detection) const {
  if (appearance.empty() || appearance.size() != detection.appearance.size()) return std::nullopt;
  return dot(appearance, detection.appearance);
}

void Track::see(const Detection& detection, double now) {
  // A weak box often shows what hides the thing, so it only serves until there is a better one.
  if (appearance.size() != detection.appearance.size()) {
    if (!detection.appearance.empty()) appearance = detection.appearance;
  } else if (detection.strong()) {
    constexpr double memory_seconds = 0.7;
    const double share =
        std::max(std::min((now - seen_at) / memory_seconds, 0.3), 1 / static_cast<double>(sightings + 1));
    for (std::size_t index = 0; index < appearance.size(); ++index)
      appearance[index] += static_cast<float>(share) * (detection.appearance[index] - appearance[index]);
    normalize(appearance);
  }
  vote.add(*detection.region);
  last_box = detection.box;
  score = detection.score;
  seen_at = now;
  lost = false;
  ++sightings;
}

}
