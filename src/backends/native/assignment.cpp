#include "backends/native/assignment.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "backends/native/boxes.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

/// Each connected component of overlapping boxes is solved as one group, in quadratic to cubic time.
constexpr std::size_t most_in_a_group = 3000;

[[noreturn]] void fail_as_crowded() {
  fail("more boxes overlap one another than the limit of {}; suppress them first, as with `iou`", most_in_a_group);
}

/// The Hungarian method, by shortest augmenting paths. `gains` is in row-major order.
std::vector<int> assign_group(const std::vector<float>& gains, int rows, int columns) {
  // Spare columns without gain make sure that every row has a place. The very last is where each search starts.
  const int places = std::max(rows, columns);
  const int start = places;
  const auto gain = [&](int row, int column) {
    return column < columns ? std::max(gains[(static_cast<std::size_t>(row) * columns) + column], 0.F) : 0.F;
  };
  std::vector<double> row_potential(rows);
  std::vector<double> column_potential(places + 1);
  std::vector<int> row_of(places + 1, -1);
  for (int row = 0; row < rows; ++row) {
    std::vector<double> slack(places, std::numeric_limits<double>::infinity());
    std::vector<int> came_from(places);
    std::vector<bool> reached(places + 1);
    row_of[start] = row;
    int column = start;
    while (row_of[column] >= 0) {
      reached[column] = true;
      int next = -1;
      for (int other = 0; other < places; ++other) {
        if (reached[other]) continue;
        const double cost = -gain(row_of[column], other) - row_potential[row_of[column]] - column_potential[other];
        if (cost < slack[other]) {
          slack[other] = cost;
          came_from[other] = column;
        }
        // Among equals a free column ends the search, which keeps rows without any gain cheap.
        if (next < 0 || slack[other] < slack[next] || (slack[other] == slack[next] && row_of[other] < 0)) next = other;
      }
      const double step = slack[next];
      for (int other = 0; other <= places; ++other) {
        if (!reached[other]) {
          slack[other] -= step;
          continue;
        }
        row_potential[row_of[other]] += step;
        column_potential[other] -= step;
      }
      column = next;
    }
    for (; column != start; column = came_from[column]) row_of[column] = row_of[came_from[column]];
  }
  std::vector<int> assignment(rows, -1);
  for (int column = 0; column < columns; ++column)
    if (row_of[column] >= 0 && gain(row_of[column], column) > 0) assignment[row_of[column]] = column;
  return assignment;
}

/// The pairings with a gain, in connected components, found by union-find.
std::map<int, std::vector<Pairing>> groups_of(std::span<const Pairing> pairings, int rows, int columns) {
  std::vector<int> parent(rows + columns);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int member) {
    while (parent[member] != member) {
      parent[member] = parent[parent[member]];
      member = parent[member];
    }
    return member;
  };
  for (const auto& [row, column, gain] : pairings)
    if (gain > 0) parent[root(row)] = root(rows + column);
  std::map<int, std::vector<Pairing>> groups;
  for (const Pairing& pairing : pairings)
    if (pairing.gain > 0) groups[root(pairing.row)].push_back(pairing);
  return groups;
}

/// Numbers one side of a group from 0, and returns what each new number stands for.
std::vector<int> renumber(std::vector<Pairing>& group, int Pairing::* side) {
  std::vector<int> members;
  members.reserve(group.size());
  for (const Pairing& pairing : group) members.push_back(pairing.*side);
  std::ranges::sort(members);
  members.erase(std::ranges::unique(members).begin(), members.end());
  if (members.size() > most_in_a_group) fail_as_crowded();
  for (Pairing& pairing : group)
    pairing.*side = static_cast<int>(std::ranges::lower_bound(members, pairing.*side) - members.begin());
  return members;
}

}

std::vector<int> best_assignment(std::span<const Pairing> pairings, int rows, int columns) {
  std::vector<int> assignment(rows, -1);
  for (auto& [parent, group] : groups_of(pairings, rows, columns)) {
    const std::vector<int> own_rows = renumber(group, &Pairing::row);
    const std::vector<int> own_columns = renumber(group, &Pairing::column);
    std::vector<float> gains(own_rows.size() * own_columns.size());
    for (const auto& [row, column, gain] : group) gains[(row * own_columns.size()) + column] = gain;
    const std::vector<int> chosen =
        assign_group(gains, static_cast<int>(own_rows.size()), static_cast<int>(own_columns.size()));
    for (std::size_t row = 0; row < chosen.size(); ++row)
      if (chosen[row] >= 0) assignment[own_rows[row]] = own_columns[chosen[row]];
  }
  return assignment;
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
    std::erase_if(others, [&](const Entry& other) { return other.box.x2 <= entry.box.x1; });
    for (const Entry& other : others)
      if (const float share = iou_of(entry.box, other.box); share > 0)
        pairings.push_back(entry.is_row ? Pairing{entry.index, other.index, share}
                                        : Pairing{other.index, entry.index, share});
    if (pairings.size() > most_in_a_group * most_in_a_group) fail_as_crowded();
    std::vector<Entry>& own_side = entry.is_row ? open_rows : open_columns;
    own_side.push_back(entry);
  }
  return pairings;
}

}
