// Catches an op that takes a list whole and then adds, drops or reorders entries. See ops/model_view.cpp.
#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

/// A hash of a tensor's bytes, or of those of a record's tensors.
std::size_t fingerprint(const Data& entry) {
  if (entry.kind() == Kind::tensor) {
    const Tensor tensor = entry.tensor().packed();
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(tensor.data()), tensor.bytes()});
  }
  std::size_t hash = 0;
  if (entry.kind() == Kind::record)
    for (const auto& [name, field] : entry.record()) hash = (hash * 31) + fingerprint(field);
  return hash;
}

/// Whether every entry is one of the old ones, and some are at another index.
bool reordered(const List& before, const List& after) {
  std::vector<std::size_t> old(before.size());
  std::ranges::transform(before, old.begin(), fingerprint);
  const std::unordered_set<std::size_t> known(old.begin(), old.end());
  bool any_moved = false;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (after[i].empty()) continue;
    const std::size_t hash = fingerprint(after[i]);
    if (!known.contains(hash)) return false;
    any_moved |= hash != old[i];
  }
  return any_moved;
}

void check_entries(const Operation& operation, Call& call) {
  call.outputs[0] = call.inputs[0];
  if (call.inputs[1].empty() || call.inputs[2].empty()) return;
  const List& before = call.inputs[1].list();
  const List& after = call.inputs[2].list();
  if (before.size() == after.size() && !reordered(before, after)) return;
  fail("{} has {}, so it is not known which region each belongs to; put that step after this one",
       operation.params.text("culprit"),
       before.size() == after.size() ? "reordered the results"
                                     : fmt::format("made {} results of {}", after.size(), before.size()));
}

const bool added = add_kernel("native", {"check_entries", check_entries});

}
}
