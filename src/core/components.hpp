#pragma once

#include <vector>

namespace skerry {

/// The strongly connected components of a directed graph: two vertices get the same number if they lie on one cycle.
/// `edges[v]` lists the vertices that v leads to.
std::vector<int> strong_components(const std::vector<std::vector<int>>& edges);

}
