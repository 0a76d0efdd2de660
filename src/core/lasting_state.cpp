#include "core/lasting_state.hpp"

#include <set>

namespace skerry {
namespace {

std::set<const Op*>& lasting() {
  static auto* const instance = new std::set<const Op*>;
  return *instance;
}

}

bool add_lasting_state(const Op& op) { return lasting().insert(&op).second; }
bool has_lasting_state(const Op& op) { return lasting().contains(&op); }

}
