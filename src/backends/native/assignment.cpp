#include "backends/native/assignment.hpp"

#include <algorithm>
#include <limits>

namespace skerry {

std::vector<int> best_assignment(const std::vector<float>& gains, int rows, int columns) {
  // Spare columns without gain make sure that every row has a place. The very last is where each search starts.
  const int places = std::max(rows, columns);
  const int start = places;
  const auto gain = [&](int row, int column) {
    return column < columns ? std::max(gains[(static_cast<std::size_t>(row) * columns) + column], 0.F) : 0.F;
  };
  std::vector<double> row_price(rows);
  std::vector<double> column_price(places + 1);
  std::vector<int> holder(places + 1, -1);
  for (int row = 0; row < rows; ++row) {
    std::vector<double> slack(places, std::numeric_limits<double>::infinity());
    std::vector<int> came_from(places);
    std::vector<bool> reached(places + 1);
    holder[start] = row;
    int column = start;
    while (holder[column] >= 0) {
      reached[column] = true;
      int next = -1;
      for (int other = 0; other < places; ++other) {
        if (reached[other]) continue;
        const double cost = -gain(holder[column], other) - row_price[holder[column]] - column_price[other];
        if (cost < slack[other]) {
          slack[other] = cost;
          came_from[other] = column;
        }
        // Among equals a free column ends the search, which keeps rows without any gain cheap.
        if (next < 0 || slack[other] < slack[next] || (slack[other] == slack[next] && holder[other] < 0)) next = other;
      }
      const double step = slack[next];
      for (int other = 0; other <= places; ++other) {
        if (!reached[other]) {
          slack[other] -= step;
          continue;
        }
        row_price[holder[other]] += step;
        column_price[other] -= step;
      }
      column = next;
    }
    for (; column != start; column = came_from[column]) holder[column] = holder[came_from[column]];
  }
  std::vector<int> assignment(rows, -1);
  for (int column = 0; column < columns; ++column)
    if (holder[column] >= 0 && gain(holder[column], column) > 0) assignment[holder[column]] = column;
  return assignment;
}

}
