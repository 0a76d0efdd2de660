#include "backends/halide/compile/island_layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace skerry::halide {
namespace {

/// A sweep ends after this many filters and resizes in a row. Their halos add up, and sweeps compile side by side.
constexpr int max_depth = 5;

}  // namespace

IslandLayout::IslandLayout(const Island& island)
    : island_(island),
      first_(static_cast<int>(island.inputs.size())),
      count_(first_ + static_cast<int>(island.nodes.size())),
      readers_(count_),
      same_size_(count_),
      ends_sweep_(count_) {
  std::iota(same_size_.begin(), same_size_.end(), 0);
  for (int value = first_; value < count_; ++value) {
    for (const int argument : pixel_arguments(value)) {
      readers_[argument].push_back(value);
      if (type(argument).kind() != Kind::image || reads(value) != Reads::nearby) continue;
      const int a = sized_like(argument);
      const int b = sized_like(value);
      same_size_[std::max(a, b)] = std::min(a, b);
    }
  }
  while (true) {
    const std::vector<int> depths = limit_depths();
    assign_sweeps();
    const std::optional<int> repeated = last_repeated(depths);
    if (!repeated) break;
    ends_sweep_[*repeated] = true;
  }
}

/// For each value, the dear ops on the longest way to it from memory.
std::vector<int> IslandLayout::limit_depths() {
  std::vector<int> depths(count_, 0);
  for (int value = first_; value < count_; ++value) {
    const int own = is_dear(value) ? 1 : 0;
    for (const int argument : pixel_arguments(value)) {
      if (depths[argument] + own > max_depth) ends_sweep_[argument] = true;
      if (!must_be_whole(argument, value)) depths[value] = std::max(depths[value], depths[argument]);
    }
    depths[value] += own;
  }
  return depths;
}

void IslandLayout::assign_sweeps() {
  std::set<int> written(island_.outputs.begin(), island_.outputs.end());
  std::vector<int> round(count_, 0);
  for (int value = first_; value < count_; ++value) {
    for (const int argument : pixel_arguments(value)) {
      const bool whole = !is_input(argument) && must_be_whole(argument, value);
      if (whole) written.insert(argument);
      round[value] = std::max(round[value], round[argument] + (whole ? 1 : 0));
    }
  }
  std::map<std::pair<int, int>, std::vector<int>> by_round_and_size;
  for (const int value : written) by_round_and_size[{round[value], sized_like(value)}].push_back(value);
  written_by_.assign(count_, -1);
  sweeps_.clear();
  for (const auto& [key, values] : by_round_and_size) {
    for (const int value : values) written_by_[value] = static_cast<int>(sweeps_.size());
    sweeps_.push_back(values);
  }
}

/// The last value for which several sweeps would each compute a dear op.
std::optional<int> IslandLayout::last_repeated(const std::vector<int>& depths) const {
  std::vector<std::set<int>> computed_in(count_);
  for (int value = count_ - 1; value >= first_; --value) {
    if (written_by_[value] >= 0) computed_in[value].insert(written_by_[value]);
    if (computed_in[value].size() > 1 && depths[value] > 0) return value;
    for (const int argument : pixel_arguments(value))
      for (const int sweep : computed_in[value])
        if (!ready(argument, sweep)) computed_in[argument].insert(sweep);
  }
  return std::nullopt;
}

const Type& IslandLayout::type(int value) const {
  return is_input(value) ? island_.inputs[value].type : node(value).operation.output;
}

Reads IslandLayout::reads(int value) const {
  const Emitter& emitter = *find_emitter(node(value).operation);
  return emitter.reads ? emitter.reads(node(value).operation) : Reads::nearby;
}

std::span<const int> IslandLayout::pixel_arguments(int value) const {
  const std::span<const int> all = node(value).arguments;
  return reads(value) == Reads::scaled ? all.first(1) : all;
}

bool IslandLayout::is_dear(int value) const {
  if (reads(value) == Reads::scaled || reads(value) == Reads::anywhere) return true;
  const Operation& operation = node(value).operation;
  return operation.op->footprint && operation.op->footprint(operation).radius.value_or(Size{0, 0}) != Size{0, 0};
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
  if (type(value).kind() != Kind::image || ends_sweep_[value]) return true;
  // Two readers that want rows far apart would make each strip compute all the rows between them.
  return reads(reader) == Reads::anywhere || (reads(reader) == Reads::rows && !feeds_only(value, reader));
}

}  // namespace skerry::halide
