#include "compare/pairing.hpp"

#include <deque>

namespace skerry::comparing {
namespace {

constexpr std::size_t most_bytes_kept = std::size_t{128} << 20;
/// Keeping a larger result costs the run time, since its buffers cannot be used again.
constexpr std::size_t most_bytes_of_one = std::size_t{128} << 10;

/// Roughly.
std::size_t bytes_of(const Data& data) {
  std::size_t bytes = sizeof(Data) + 64;
  if (data.is_list())
    for (const Data& entry : data.list()) bytes += bytes_of(entry);
  if (data.kind() == Kind::record)
    for (const auto& [name, field] : data.record()) bytes += bytes_of(field);
  if (data.kind() == Kind::tensor || data.kind() == Kind::image) bytes += data.type().bytes();
  if (data.kind() == Kind::classes) bytes += data.classes().size() * sizeof(ClassScore);
  if (data.kind() == Kind::region) {
    const Region& region = data.region();
    bytes += sizeof(Region) + (region.points.size() * 2 * sizeof(Point));
    if (region.mask) bytes += region.mask->type().bytes();
  }
  return bytes;
}

/// False if it stopped before the run's end.
bool keep_results(TimedRun& run, std::deque<Result>& kept) {
  std::size_t total = 0;
  while (std::optional<Result> result = run.next()) {
    std::size_t bytes = sizeof(Result) + result->source.size();
    if (!result->error)
      for (const Data& output : result->outputs()) bytes += bytes_of(output);
    kept.push_back(std::move(*result));
    total += bytes;
    if (bytes > most_bytes_of_one || total > most_bytes_kept) return false;
  }
  return true;
}

}

std::optional<Both<Comparison::Side>> run_both(const Both<Pipeline>& pipelines, const Both<FeedSpec>& feeds,
                                               const CompareOptions& options, Scores& scores) {
  std::deque<Result> kept;
  TimedRun first(pipelines[0], feeds[0], options);
  const bool alone = keep_results(first, kept);
  const auto next_of_first = [&]() -> std::optional<Result> {
    if (kept.empty()) return first.next();
    Result result = std::move(kept.front());
    kept.pop_front();
    return result;
  };

  TimedRun other(pipelines[1], feeds[1], options);
  std::optional<Result> ours = next_of_first();
  std::optional<Result> theirs = other.next();
  while (ours || theirs) {
    const Result* a = ours && (!theirs || ours->frame <= theirs->frame) ? &*ours : nullptr;
    const Result* b = theirs && (!ours || theirs->frame <= ours->frame) ? &*theirs : nullptr;
    scores.add({a, b});
    if (a != nullptr) ours = next_of_first();
    if (b != nullptr) theirs = other.next();
  }
  scores.end_feed();
  if (!alone || first.compiled() || other.compiled()) return std::nullopt;
  return Both<Comparison::Side>{first.cost(), other.cost()};
}

}
