#include "compare/output_score.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compare/likeness.hpp"

namespace skerry::comparing {
namespace {

constexpr double least_overlap = 0.5;
/// With fewer things, one that differs moves the agreement by over 0.02.
constexpr std::int64_t enough_things = 25;
constexpr std::int64_t enough_moments = 10;
/// Longer lists without regions are paired in order, since trying every pair would take too long.
constexpr std::size_t most_to_search = 64;

struct Candidate {
  double merit = 0;
  std::size_t ours = 0;
  std::size_t theirs = 0;
};

/// The best first, and each thing once.
std::vector<Candidate> greedy_pairs(std::vector<Candidate> candidates, std::size_t ours, std::size_t theirs) {
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::merit);
  Both<std::vector<bool>> taken{std::vector<bool>(ours), std::vector<bool>(theirs)};
  std::vector<Candidate> pairs;
  for (const Candidate& each : candidates) {
    if (taken[0][each.ours] || taken[1][each.theirs]) continue;
    taken[0][each.ours] = true;
    taken[1][each.theirs] = true;
    pairs.push_back(each);
  }
  return pairs;
}

bool has_event_fields(const Type& type) {
  return type.kind() == Kind::record && std::ranges::any_of(type.fields(), [](const auto& field) {
           return field.first == "event" || field.first == "line" || field.first == "direction";
         });
}

const char* measure_of(Kind kind) {
  constexpr std::array names{"nothing", "numbers", "pictures", "boxes", "classes", "fields", "objects"};
  return names.at(static_cast<std::size_t>(kind));
}

}

OutputScore::OutputScore(std::string name, const Type& type)
    : name_(std::move(name)), kind_(type.kind()), events_(has_event_fields(type)) {}

void OutputScore::Moments::add(double y, double n) {
  if (n == 0) return;
  ++count;
  yy += y * y;
  yn += y * n;
  nn += n * n;
}

void OutputScore::add(const Both<Things>& things, std::int64_t moment) {
  if (std::exchange(moment_, moment) != moment)
    moments_.add(std::exchange(moment_points_, 0), std::exchange(moment_things_, 0));
  bool placed = true;
  std::int64_t count = 0;
  for (const std::size_t side : {0, 1}) {
    const Things& own = things[side];
    if (!own) continue;
    for (const Thing& thing : *own) {
      placed = placed && thing.region != nullptr;
      labelled_[side] = labelled_[side] || (thing.region != nullptr && !thing.region->label.empty());
    }
    things_[side] += std::ssize(*own);
    count += std::ssize(*own);
  }
  moment_things_ += static_cast<double>(count);
  const auto& [ours, theirs] = things;
  if (!ours || !theirs) {
    unanswered_ += count;
    return;
  }
  const double points = 2 * (placed ? pair_by_place(*ours, *theirs) : pair_by_value(*ours, *theirs));
  points_ += points;
  moment_points_ += points;
}

/// Two models may number their classes differently, so labels come first.
bool OutputScore::same_class(const Region& a, const Region& b) const {
  const bool by_label = labelled_[0] && labelled_[1] && !(a.label.empty() && b.label.empty());
  return by_label || (!a.class_id && !b.class_id) ? a.label == b.label : a.class_id == b.class_id;
}

double OutputScore::pair_by_place(const std::vector<Thing>& ours, const std::vector<Thing>& theirs) {
  std::vector<Box> boxes;
  boxes.reserve(theirs.size());
  for (const Thing& thing : theirs) boxes.push_back(thing.region->box());
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const Box box = ours[i].region->box();
    for (std::size_t k = 0; k < theirs.size(); ++k)
      if (const double share = overlap(box, boxes[k]); share >= least_overlap)
        candidates.push_back({share + (same_class(*ours[i].region, *theirs[k].region) ? 1 : 0), i, k});
  }
  double sum = 0;
  for (const Candidate& pair : greedy_pairs(std::move(candidates), ours.size(), theirs.size())) {
    if (pair.merit <= 1) {
      ++relabelled_;
      continue;
    }
    ++pairs_;
    measure("iou", pair.merit - 1);
    sum += score_pair(ours[pair.ours], theirs[pair.theirs]);
  }
  return sum;
}

/// Lists follow the order of their regions' scores, which the smallest change upsets.
double OutputScore::pair_by_value(const std::vector<Thing>& ours, const std::vector<Thing>& theirs) {
  std::vector<Candidate> candidates;
  const std::size_t longest = std::max(ours.size(), theirs.size());
  if (longest == 1 || longest > most_to_search) {
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) candidates.push_back({0, i, i});
  } else {
    for (std::size_t i = 0; i < ours.size(); ++i)
      for (std::size_t k = 0; k < theirs.size(); ++k)
        candidates.push_back({value_likeness(*ours[i].entry, *theirs[k].entry), i, k});
  }
  double sum = 0;
  for (const Candidate& pair : greedy_pairs(std::move(candidates), ours.size(), theirs.size()))
    sum += score_pair(ours[pair.ours], theirs[pair.theirs]);
  return sum;
}

double OutputScore::score_pair(const Thing& a, const Thing& b) {
  if (const std::optional<double> angle = cosine(*a.entry, *b.entry)) measure("cosine", *angle);
  const Region* ours = io::region_of(*a.entry);
  const Region* theirs = io::region_of(*b.entry);
  double likeness = value_likeness(*a.entry, *b.entry);
  if (ours == nullptr || theirs == nullptr) return likeness;
  if (!ours->points.empty() || !theirs->points.empty()) {
    const PointLikeness points = point_likeness(*ours, *theirs);
    measure("point_error", points.error);
    likeness *= points.likeness;
  }
  if (ours->mask || theirs->mask) {
    const double masks = mask_likeness(*ours, *theirs);
    measure("mask_dice", masks);
    likeness *= masks;
  }
  return likeness;
}

void OutputScore::measure(const char* detail, double value) {
  Mean& mean = means_[detail];
  mean.sum += value;
  ++mean.count;
}

void OutputScore::add_totals(Both<job::SourceTotals>& totals) {
  const bool by_label = std::ranges::all_of(totals, [&](job::SourceTotals& own) {
    return std::ranges::any_of(own.groups[name_],
                               [](const auto& entry) { return job::Group(entry.first)["label"] != Table::Cell(); });
  });
  std::map<job::Group, Both<std::int64_t>> counts;
  for (const std::size_t side : {0, 1}) {
    for (const auto& [given, total] : totals[side].groups[name_]) {
      job::Group group = given;
      if (group["unit"] == Table::Cell("track")) tracks_[side] += total.count;
      if (by_label && group["label"] != Table::Cell()) {
        group["class"] = {};
      } else if (group["class"] != Table::Cell()) {
        group["label"] = {};
      }
      counts[group][side] += total.count;
    }
  }
  if (!events_) return;
  for (const auto& [group, count] : counts) {
    things_[0] += count[0];
    things_[1] += count[1];
    points_ += 2 * static_cast<double>(std::min(count[0], count[1]));
  }
}

void OutputScore::add_details(OutputAgreement& result) const {
  const auto things = static_cast<double>(things_[0] + things_[1]);
  for (const auto& [detail, mean] : means_) result.details[detail] = mean.sum / static_cast<double>(mean.count);
  if (kind_ == Kind::region || pairs_ > 0) result.details["f1"] = 2 * static_cast<double>(pairs_) / things;
  if (relabelled_ > 0) result.details["relabelled"] = static_cast<double>(relabelled_);
  if (const double answered = things - static_cast<double>(unanswered_); unanswered_ > 0) {
    result.details["skipped"] = static_cast<double>(unanswered_);
    if (answered > 0) result.details["where_both_ran"] = points_ / answered;
  }
  if (tracks_[0] + tracks_[1] > 0) {
    result.details["tracks"] = static_cast<double>(tracks_[0]);
    result.details["other_tracks"] = static_cast<double>(tracks_[1]);
  }
}

OutputAgreement OutputScore::result() const {
  OutputAgreement result{name_, events_ ? "counts" : measure_of(kind_), 1, things_[0], things_[1]};
  const std::int64_t most = std::max(things_[0], things_[1]);
  if (most == 0) {
    result.measure = "nothing";
    result.doubt = "neither side gave anything to compare";
    return result;
  }
  if (means_.contains("point_error")) result.measure = "points";
  if (means_.contains("mask_dice")) result.measure = "masks";
  const auto things = static_cast<double>(things_[0] + things_[1]);
  const double agreement = result.agreement = std::clamp(points_ / things, 0.0, 1.0);
  add_details(result);

  Moments moments = moments_;
  moments.add(moment_points_, moment_things_);
  if (most < enough_things) {
    result.doubt =
        fmt::format("it rests on {} {}, and needs {}", most, events_ ? "counted" : "compared", enough_things);
  } else if (!events_ && moments.count < enough_moments) {
    result.doubt =
        fmt::format("it rests on {} separate seconds or pictures, and needs {}", moments.count, enough_moments);
  } else if (!events_) {
    const double squares = moments.yy - (2 * agreement * moments.yn) + (agreement * agreement * moments.nn);
    result.details["margin"] = 2 * std::sqrt(std::max(squares, 0.0)) / things;
  }
  return result;
}

}
