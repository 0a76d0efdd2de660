// The linear assignment problem, on sparse pairs, as a tracker needs it to match detections to tracks.
#pragma once

#include <span>
#include <vector>

#include "skerry/region.hpp"

namespace skerry {

struct Pairing {
  int row = 0;
  int column = 0;
  float gain = 0;
};

/// Returns where each row's pairings then begin, and last their number.
std::vector<std::size_t> sort_by_row(std::vector<Pairing>& pairings, int rows);

/// Chooses among the pairings so that the sum of their gains is greatest, and no row or column is in two. One whose
/// gain is not positive is never chosen. Returns each row's column, or -1.
std::vector<int> best_assignment(std::vector<Pairing> pairings, int rows, int columns);

/// The pairs of boxes that overlap, each with its intersection over union as the gain. It refuses more pairs than
/// can be matched in reasonable time.
std::vector<Pairing> overlaps(std::span<const Box> rows, std::span<const Box> columns);

}
