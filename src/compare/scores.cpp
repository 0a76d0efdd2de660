#include "compare/scores.hpp"

#include <algorithm>
#include <cmath>

#include "compare/likeness.hpp"
#include "core/fail.hpp"

namespace skerry::comparing {
namespace {

constexpr std::size_t most_errors = 10;

bool is_nothing(const Data& entry) {
  // An object without a JSON form cannot be told from any other.
  return io::is_blank(entry) || is_zero(entry) || (entry.kind() == Kind::object && entry.object().json() == "null");
}

}

Scores::Scores(std::vector<std::string> outputs, float least_score, Choice choice)
    : outputs_(std::move(outputs)), least_score_(least_score), choice_(std::move(choice)) {}

bool Scores::take(Side& side, const Result& result) {
  if (result.error) {
    if (!side.first_error) side.first_error = result.error;
    const std::string message = result.error_message();
    if (errors_.size() < most_errors && std::ranges::count(errors_, message) == 0) errors_.push_back(message);
    return false;
  }
  if (!side.regions) side.regions.emplace(result);
  side.tally.add(result);
  if (scores_.empty())
    for (const std::string& name : outputs_) scores_.emplace_back(name, result.type(io::place_of(result, name)));
  return true;
}

Things Scores::things_of(const Side& side, const Result* result, const std::string& output) const {
  if (result == nullptr || !side.regions) return std::nullopt;
  const std::size_t place = io::place_of(*result, output);
  const Data& value = result->outputs()[place];
  if (value.empty()) return std::nullopt;
  const auto is_weak = [&](float score) { return least_score_ > 0 && score < least_score_; };
  std::vector<Thing> things;
  const std::span<const Data> entries = entries_of(value);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Data& entry = entries[index];
    if (is_nothing(entry) || (entry.kind() == Kind::classes && is_weak(entry.classes()[0].score))) continue;
    const Region* region = io::region_of(entry);
    if (region == nullptr) region = side.regions->find(*result, place, index);
    if (region == nullptr || !is_weak(region->score.value_or(least_score_))) things.push_back({&entry, region});
  }
  return things;
}

/// Pictures and arrays have no clock, so each is a moment of its own.
void Scores::advance_moment(const Result& result) {
  if (moment_time_ && result.time > *moment_time_ && result.time < *moment_time_ + 1) return;
  ++moment_;
  moment_time_ = result.time;
}

void Scores::add(Both<const Result*> results) {
  if (!new_error_ && results[1] != nullptr && results[1]->error && (results[0] == nullptr || !results[0]->error))
    new_error_ = results[1]->error_message();
  for (const std::size_t side : {0, 1})
    if (results[side] != nullptr && !take(sides_[side], *results[side])) results[side] = nullptr;
  const Result* either = results[0] != nullptr ? results[0] : results[1];
  if (either == nullptr || (choice_ && !choice_(feed_, either->frame))) return;
  advance_moment(*either);
  for (OutputScore& score : scores_)
    if (!score.is_of_events())
      score.add({things_of(sides_[0], results[0], score.name()), things_of(sides_[1], results[1], score.name())},
                moment_);
}

void Scores::end_feed() {
  Both<job::SourceTotals> totals{std::exchange(sides_[0].tally, {}).totals(),
                                 std::exchange(sides_[1].tally, {}).totals()};
  for (OutputScore& score : scores_) score.add_totals(totals);
  moment_time_.reset();
  ++feed_;
}

std::vector<OutputAgreement> Scores::agreements() const {
  std::vector<OutputAgreement> all;
  all.reserve(scores_.size());
  for (const OutputScore& score : scores_) all.push_back(score.result());
  return all;
}

void Scores::check_both_ran() const {
  for (const Side& side : sides_) {
    if (side.regions) continue;
    if (side.first_error) std::rethrow_exception(side.first_error);
    fail(
        "the input has no frames to compare; check that it is the one that you meant, and the options that choose "
        "frames");
  }
}

}
