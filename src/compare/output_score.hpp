// One output's agreement, added up frame by frame in constant memory.
//
// Each side gives things: regions, vectors, classes. They are paired, each pair has a likeness from 0 to 1, and the
// agreement is twice the sum of those over the number of things. For plain boxes that is F1. A thing without a partner
// counts as 0, whether the other side missed it, skipped the frame or failed on it.
#pragma once

#include <array>

#include "job/tally.hpp"
#include "skerry/compare.hpp"

namespace skerry::comparing {

/// The first pipeline's and the other's.
template <class T>
using Both = std::array<T, 2>;

/// An entry of an output that counts, and the region that it is or is about, if that is known.
struct Thing {
  const Data* entry = nullptr;
  const Region* region = nullptr;
};

/// Nothing if the side has no value on this frame.
using Things = std::optional<std::vector<Thing>>;

class OutputScore {
 public:
  OutputScore(std::string name, const Type& type);

  const std::string& name() const { return name_; }
  /// Whether its entries tell of something that happened. That may move by a frame, so only the totals are compared.
  bool is_of_events() const { return events_; }

  /// The frames of one `moment` are neighbours, and so count as one sample.
  void add(const Both<Things>& things, std::int64_t moment);
  /// One feed's totals, by line, direction and class.
  void add_totals(Both<job::SourceTotals>& totals);
  OutputAgreement result() const;

 private:
  struct Mean {
    double sum = 0;
    std::int64_t count = 0;
  };
  /// Sums over moments of their points `y` and things `n`, for the standard error of the ratio.
  struct Moments {
    void add(double y, double n);
    std::int64_t count = 0;
    double yy = 0;
    double yn = 0;
    double nn = 0;
  };

  /// Each gives the sum of its pairs' likenesses.
  double pair_by_place(const std::vector<Thing>& ours, const std::vector<Thing>& theirs);
  double pair_by_value(const std::vector<Thing>& ours, const std::vector<Thing>& theirs);
  bool same_class(const Region& a, const Region& b) const;
  double score_pair(const Thing& a, const Thing& b);
  void measure(const char* detail, double value);
  void add_details(OutputAgreement& result) const;

  std::string name_;
  Kind kind_;
  bool events_;
  /// Whether a side has ever given a label. Then a region without one is unknown or unread.
  Both<bool> labelled_{};

  Both<std::int64_t> things_{};
  Both<std::int64_t> tracks_{};
  /// Twice the sum of the likenesses.
  double points_ = 0;
  /// The things of frames on which the other side had no value.
  std::int64_t unanswered_ = 0;
  /// The pairs of regions, and those that would be but for their labels or classes.
  std::int64_t pairs_ = 0;
  std::int64_t relabelled_ = 0;
  std::map<std::string, Mean> means_;

  Moments moments_;
  std::int64_t moment_ = -1;
  double moment_points_ = 0;
  double moment_things_ = 0;
};

}
