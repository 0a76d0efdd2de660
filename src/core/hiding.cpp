#include "core/hiding.hpp"

#include <set>

namespace skerry {
namespace {

std::set<const Op*>& hiding_ops() {
  static auto* const instance = new std::set<const Op*>;
  return *instance;
}

}

bool mark_as_hiding(const Op& op) { return hiding_ops().insert(&op).second; }

bool hides(const Op& op) { return hiding_ops().contains(&op); }

}
