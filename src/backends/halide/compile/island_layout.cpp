#include "backends/halide/compile/island_layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {
namespace {

Reads reads_of(const Operation& operation) {
  const Emitter& emitter = *find_emitter(operation);
  return emitter.reads ? emitter.reads(operation) : Reads::nearby;
}

}  // namespace

IslandLayout::IslandLayout(const Island& island) : island_(island) {
  const auto first = static_cast<int>(island.inputs.size());
  const auto count = first + static_cast<int>(island.nodes.size());
  readers_.resize(count);
  same_size_.resize(count);
  std::iota(same_size_.begin(), same_size_.end(), 0);
  for (int value = first; value < count; ++value) {
    for (const int argument : node(value).arguments) {
      readers_[argument].push_back(value);
      if (type(argument).kind() != Kind::image || reads_of(node(value).operation) != Reads::nearby) continue;
      const int a = sized_like(argument);
      const int b = sized_like(value);
      same_size_[std::max(a, b)] = std::min(a, b);
    }
  }

  std::set<int> written(island.outputs.begin(), island.outputs.end());
  std::vector<int> round(count, 0);
  for (int value = first; value < count; ++value) {
    for (const int argument : node(value).arguments) {
      const bool whole = !is_input(argument) && must_be_whole(argument, value);
      if (whole) written.insert(argument);
      round[value] = std::max(round[value], round[argument] + (whole ? 1 : 0));
    }
  }

  std::map<std::pair<int, int>, std::vector<int>> by_round_and_size;
  for (const int value : written) by_round_and_size[{round[value], sized_like(value)}].push_back(value);
  written_by_.assign(count, -1);
  for (const auto& [key, values] : by_round_and_size) {
    for (const int value : values) written_by_[value] = static_cast<int>(sweeps_.size());
    sweeps_.push_back(values);
  }
}

const Type& IslandLayout::type(int value) const {
  return is_input(value) ? island_.inputs[value].type : node(value).operation.output;
}

Layout IslandLayout::tensor_layout(int value) const {
  if (is_input(value)) return {};
  const Emitter& emitter = *find_emitter(node(value).operation);
  return emitter.layout ? emitter.layout(node(value).operation) : Layout{};
}

int IslandLayout::sized_like(int value) const {
  while (same_size_[value] != value) value = same_size_[value];
  return value;
}

/// Whether all that is computed for `value` is computed for this one use of it.
bool IslandLayout::feeds_only(int value, int reader) const {
  if (readers_[value] != std::vector{reader}) return false;
  std::set<int> behind{value};
  for (int other = value; !is_input(other); --other) {
    if (!behind.contains(other)) continue;
    if (std::ranges::count(island_.outputs, other) > 0) return false;
    if (other != value && !std::ranges::all_of(readers_[other], [&](int it) { return behind.contains(it); }))
      return false;
    behind.insert(node(other).arguments.begin(), node(other).arguments.end());
  }
  return true;
}

bool IslandLayout::must_be_whole(int value, int reader) const {
  if (type(value).kind() != Kind::image) return true;
  const Reads reads = reads_of(node(reader).operation);
  // Two readers that want rows far apart would make each strip compute all the rows between them.
  return reads == Reads::anywhere || (reads == Reads::rows && !feeds_only(value, reader));
}

}  // namespace skerry::halide
