#include "backends/native/tracking/assignment.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "backends/native/boxes.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

/// The Hungarian method, by shortest augmenting paths over the given pairs alone. Each column has a price, and each row
/// holds the column whose gain less its price is greatest. A row may also take a spare column of its own, without gain.
class Solver {
 public:
  Solver(std::vector<Pairing> pairings, int rows, int columns)
      : pairs_(std::move(pairings)),
        first_pair_(sort_by_row(pairs_, rows)),
        held_(rows, {.column = -1}),
        columns_(columns + rows),
        first_spare_(columns) {}

  std::vector<int> solve() {
    for (int row = 0; row < std::ssize(held_); ++row)
      if (first_pair_[row] < first_pair_[row + 1]) add(row);
    std::vector<int> assignment;
    assignment.reserve(held_.size());
    for (const Pairing& pair : held_) assignment.push_back(pair.column < first_spare_ ? pair.column : -1);
    return assignment;
  }

 private:
  static constexpr double unreached = std::numeric_limits<double>::infinity();

  struct Column {
    double price = 0;
    int holder = -1;
    /// In the present search: the least that is lost by freeing it, and the pair that would then take it.
    double loss = unreached;
    Pairing via;
    bool settled = false;
  };

  void reach(const Pairing& pair, double loss_so_far) {
    Column& column = columns_[pair.column];
    const double loss = loss_so_far - pair.gain + column.price;
    if (column.settled || loss >= column.loss) return;
    if (column.loss == unreached) reached_.push_back(pair.column);
    column.loss = loss;
    column.via = pair;
    // Among equals a free column comes first, and ends the search.
    frontier_.emplace_back(loss, column.holder >= 0, pair.column);
    std::ranges::push_heap(frontier_, std::greater());
  }

  /// Dijkstra's search for the cheapest chain of rows that each move on to another column. Returns the free one.
  int search_from(int row) {
    for (double loss = 0;;) {
      for (std::size_t index = first_pair_[row]; index < first_pair_[row + 1]; ++index) reach(pairs_[index], loss);
      reach({row, first_spare_ + row, 0}, loss);
      int nearest = -1;
      while (nearest < 0 || columns_[nearest].settled) {
        std::ranges::pop_heap(frontier_, std::greater());
        nearest = std::get<int>(frontier_.back());
        frontier_.pop_back();
      }
      Column& column = columns_[nearest];
      if (column.holder < 0) return nearest;
      column.settled = true;
      row = column.holder;
      loss = column.loss + held_[row].gain - column.price;
    }
  }

  void add(int row) {
    int freed = search_from(row);
    const double total = columns_[freed].loss;
    for (const int index : reached_) {
      Column& column = columns_[index];
      if (column.settled) column.price += total - column.loss;
      column.loss = unreached;
      column.settled = false;
    }
    reached_.clear();
    frontier_.clear();
    while (freed >= 0) {
      Column& column = columns_[freed];
      column.holder = column.via.row;
      freed = std::exchange(held_[column.holder], column.via).column;
    }
  }

  /// Sorted by row, and where each row's begin.
  std::vector<Pairing> pairs_;
  std::vector<std::size_t> first_pair_;
  std::vector<Pairing> held_;
  std::vector<Column> columns_;
  int first_spare_;
  std::vector<int> reached_;
  std::vector<std::tuple<double, bool, int>> frontier_;
};

void check_pairs(std::size_t pairs) {
  constexpr std::size_t most_together = 3000;
  if (pairs > most_together * most_together)
    fail("more boxes overlap one another than the limit of {}; suppress them first, as with `iou`", most_together);
}

}

std::vector<std::size_t> sort_by_row(std::vector<Pairing>& pairings, int rows) {
  // A counting sort. Each row's start lies one place further on at first, and moves to its end as the row fills.
  std::vector<std::size_t> starts(rows + 2);
  for (const Pairing& pairing : pairings) ++starts[pairing.row + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Pairing> sorted(pairings.size());
  for (const Pairing& pairing : pairings) sorted[starts[pairing.row + 1]++] = pairing;
  pairings = std::move(sorted);
  starts.pop_back();
  return starts;
}

std::vector<int> best_assignment(std::vector<Pairing> pairings, int rows, int columns) {
  std::erase_if(pairings, [](const Pairing& pairing) { return !(pairing.gain > 0); });
  return Solver(std::move(pairings), rows, columns).solve();
}

/// Sweeps from left to right, so that a box meets only those that share some of its width.
std::vector<Pairing> overlaps(std::span<const Box> rows, std::span<const Box> columns) {
  struct Entry {
    Box box;
    bool is_row;
    int index;
  };
  std::vector<Entry> entries;
  for (const bool is_row : {true, false})
    for (int index = 0; const Box& box : is_row ? rows : columns) entries.push_back({box, is_row, index++});
  std::erase_if(entries, [](const Entry& entry) { return !(area(entry.box) > 0); });
  transpose_if_stacked(entries);
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.box.x1; });

  std::vector<Pairing> pairings;
  std::vector<Entry> open_rows;
  std::vector<Entry> open_columns;
  for (const Entry& entry : entries) {
    std::vector<Entry>& others = entry.is_row ? open_columns : open_rows;
    // Whether a box has been passed is hard to predict, so it is dropped without a branch.
    std::size_t open = 0;
    for (const Entry other : others) {
      others[open] = other;
      open += other.box.x2 > entry.box.x1 ? 1 : 0;
      if (std::min(entry.box.y2, other.box.y2) <= std::max(entry.box.y1, other.box.y1)) continue;
      if (const float share = iou_of(entry.box, other.box); share > 0)
        pairings.push_back(entry.is_row ? Pairing{entry.index, other.index, share}
                                        : Pairing{other.index, entry.index, share});
    }
    others.resize(open);
    check_pairs(pairings.size());
    std::vector<Entry>& own_side = entry.is_row ? open_rows : open_columns;
    own_side.push_back(entry);
  }
  return pairings;
}

}
