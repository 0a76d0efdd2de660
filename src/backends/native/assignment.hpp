#pragma once

#include <vector>

namespace skerry {

/// Pairs rows with columns so that the sum of their gains is greatest, by the Hungarian method. `gains` is row by row,
/// and a pair whose gain is not positive is never made. Returns each row's column, or -1.
std::vector<int> best_assignment(const std::vector<float>& gains, int rows, int columns);

}
