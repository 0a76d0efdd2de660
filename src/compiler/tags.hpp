// Which ops may share an island, and the islands that users ask for with a step's `island` tag.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/flat_graph.hpp"

namespace skerry {

/// Why two ops cannot share an island whatever the graph around them, or nothing.
std::string_view incompatibility(const Instruction& a, const Instruction& b);
/// Why an op cannot be in the island of its argument number `index` although the two are compatible, or nothing.
std::string_view barrier(const FlatGraph& flat, const Instruction& reader, std::size_t index);

/// Where partitioning starts: a group for each tag, and one for each other op.
struct Groups {
  /// For each instruction; -1 for a leaf. Each group's number is higher than those of the groups that it reads.
  std::vector<int> group_of;
  /// For each group: its tag, if it has one.
  std::vector<std::string> tags;
};

/// Refuses a tag whose steps cannot be one island, and names them.
Groups group_by_tags(const FlatGraph& flat);

}
