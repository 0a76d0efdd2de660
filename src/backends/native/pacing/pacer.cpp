#include "backends/native/pacing/pacer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/native/boxes.hpp"
#include "backends/native/tracking/assignment.hpp"

namespace skerry::pacing {
namespace {

/// From this score a box counts as a thing.
constexpr float confident = 0.5F;

struct Tolerance {
  /// The estimated errors that a gap may hold, for each thing in view.
  float budget;
  /// The share of the followed boxes that a detection may contradict.
  float surprise;
};

Tolerance tolerance_of(bool hindsight) { return hindsight ? Tolerance{2.4F, 0.13F} : Tolerance{1.6F, 0.095F}; }

float score_of(const Region& region) { return std::clamp(region.score.value_or(1), 0.0F, 1.0F); }
bool is_confident(const Region& region) { return score_of(region) >= confident; }

/// How much a box matters. Weak ones come and go on any frame.
float weight_of(const Region& region) {
  const float share = std::min(score_of(region) / confident, 1.0F);
  return share * share * share;
}

/// The weights are fitted; after changing one, run `./dev bench shortcuts`.
float expected_error(const Follower& follower, float score) {
  const float mismatch = follower.mismatch();
  const float moved = 1 - iou_of(follower.seen(), follower.box());
  const float cut = std::abs(std::log((area(follower.box()) + 1) / (area(follower.seen()) + 1)));
  const float misplaced = (0.6F * mismatch * mismatch) + (0.1F * moved) + (0.5F * cut);
  // A doubtful thing soon becomes certain or is lost, once it changes at all.
  const float doubt = std::max(1 - (std::abs(score - confident) / 0.4F), 0.0F);
  return misplaced + (2.5F * doubt * std::min((2 * mismatch) + moved + cut, 1.0F));
}

}

void Pacer::learn_idle_cells(std::span<const Region> regions, Size frame) {
  constexpr float learning = 0.35F;
  constexpr float forgetting = 0.1F;
  Cells occupied;
  for (const Region& region : regions)
    if (is_confident(region)) occupied |= cells_round(region.box(), frame);
  for (std::size_t cell = 0; cell < cell_count; ++cell) {
    float& idle = idle_[cell];
    idle = restless_[cell] ? std::lerp(idle, 1.0F, learning) : idle * (1 - forgetting);
    if (occupied[cell]) idle = 0;
  }
}

void Pacer::learn_strictness(std::span<const Region> regions, std::span<const int> partners) {
  constexpr float learning = 0.1F;
  constexpr float strictest = 4;
  constexpr float same_place = 0.5F;
  const auto boxes = static_cast<float>(std::ranges::count_if(regions, is_confident) +
                                        std::ranges::count_if(things_, is_confident, &Thing::region));
  if (boxes == 0 || frames_ == 0) return;
  float wrong = boxes;
  for (std::size_t index = 0; index < regions.size(); ++index) {
    if (partners[index] < 0 || !is_confident(regions[index])) continue;
    const auto& [region, follower] = things_[partners[index]];
    if (is_confident(region) && iou_of(regions[index].box(), follower.box()) >= same_place) wrong -= 2;
  }
  // One frame of the gap is the detection's own, and is right whatever was predicted.
  const float surprise = wrong / boxes * static_cast<float>(frames_ - 1) / static_cast<float>(frames_);
  const float excess = surprise - tolerance_of(hindsight_).surprise;
  strictness_ = std::clamp(strictness_ * std::exp(learning * excess * std::sqrt(boxes)), 1.0F, strictest);
}

void Pacer::detected(const Image& frame, double clock, std::span<const Region> regions) {
  std::vector<Box> found;
  std::vector<Box> followed;
  found.reserve(regions.size());
  followed.reserve(things_.size());
  for (const Region& region : regions) found.push_back(region.box());
  for (const Thing& thing : things_) followed.push_back(thing.follower.box());
  const std::vector<int> partners =
      best_assignment(overlaps(found, followed), static_cast<int>(found.size()), static_cast<int>(followed.size()));
  learn_strictness(regions, partners);
  learn_idle_cells(regions, frame.size());

  std::vector<Thing> things;
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const Point velocity = partners[index] < 0 ? Point() : things_[partners[index]].follower.velocity();
    things.push_back({regions[index], Follower(frame, found[index], clock, velocity)});
  }
  things_ = std::move(things);
  if (frames_ == 0) latest_ = thumbnail_of(frame);
  detected_ = latest_;
  restless_.reset();
  frames_ = 0;
  errors_ = 0;
}

float Pacer::chance_of_a_new_thing(const Cells& unexplained) const {
  constexpr float even = cell_count * 0.01F;
  float cells = 0;
  for (std::size_t cell = 0; cell < cell_count; ++cell)
    if (unexplained[cell]) cells += 1 - idle_[cell];
  return cells / (cells + even);
}

bool Pacer::follow(const Image& frame, double clock, bool hindsight) {
  hindsight_ = hindsight;
  ++frames_;
  const Thumbnail before = std::exchange(latest_, thumbnail_of(frame));
  Cells unexplained = changed_cells(detected_, latest_);
  float errors = 0;
  float in_view = 0;
  for (auto& [region, follower] : things_) {
    follower.follow(frame, clock);
    errors += weight_of(region) * expected_error(follower, score_of(region));
    in_view += weight_of(region);
    if (is_confident(region))
      unexplained &= ~(cells_round(follower.seen(), frame.size()) | cells_round(follower.box(), frame.size()));
  }
  restless_ |= unexplained;
  // In an empty scene, a first thing counts double.
  errors_ += (errors + chance_of_a_new_thing(unexplained)) / std::max(in_view, 0.5F);
  const bool new_scene = changed_cells(before, latest_).count() > cell_count / 2;
  return new_scene || errors_ * strictness_ > tolerance_of(hindsight).budget;
}

std::vector<Region> Pacer::predicted() const {
  std::vector<Region> regions;
  for (const auto& [region, follower] : things_)
    if (area(follower.box()) > 0) regions.push_back(carried(region, follower.box()));
  return regions;
}

}
