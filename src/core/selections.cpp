#include "core/selections.hpp"

#include <map>

namespace skerry {
namespace {

std::map<const Op*, Selection>& selections() {
  static std::map<const Op*, Selection> all;
  return all;
}

}  // namespace

bool add_selection(const Op& op, Selection selection) { return selections().emplace(&op, std::move(selection)).second; }

const Selection* find_selection(const Op& op) {
  const auto found = selections().find(&op);
  return found == selections().end() ? nullptr : &found->second;
}

}  // namespace skerry
