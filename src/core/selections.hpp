// Selections: ops that only pick or move the elements of one image, as a crop, a flip or the choice of a channel does.
// The pass `hoist_selections` moves them ahead of other ops, by the rules that they give here.
#pragma once

#include <functional>
#include <optional>

#include "skerry/op.hpp"

namespace skerry {

/// What stands in the place of a selection that has moved. Only the ops and their parameters are set.
struct Hoisted {
  Operation ahead;
  /// What is left to do in the old place, such as cutting off a margin that filters needed.
  std::optional<Operation> behind;
};

struct Selection {
  /// Whether it may go ahead of this op, and gains by it.
  std::function<bool(const Operation& op, const Footprint& footprint)> passes;
  /// For ops whose radii add up to `radius`. Without it, the selection moves as it is.
  std::function<Hoisted(const Operation& selection, Size radius)> split;
};

/// It returns a value so that a static initialiser can call it.
bool add_selection(const Op& op, Selection selection);
/// Null if the op is none.
const Selection* find_selection(const Op& op);

}  // namespace skerry
