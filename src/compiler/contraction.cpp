#include "compiler/contraction.hpp"

#include <algorithm>
#include <numeric>

namespace skerry {

Contraction::Contraction(std::vector<std::vector<int>> sources)
    : sources_(std::move(sources)), targets_(sources_.size()), parent_(sources_.size()), visit_(sources_.size()) {
  std::iota(parent_.begin(), parent_.end(), 0);
  rank_ = parent_;
  for (int vertex = 0; vertex < std::ssize(sources_); ++vertex)
    for (const int source : sources_[vertex]) targets_[source].push_back(vertex);
  label_tree();
}

void Contraction::label_tree() {
  const int count = static_cast<int>(sources_.size());
  // The vertex `count` is the root above all others.
  std::vector<int> above(count, count);
  std::vector<int> depth(count + 1);
  for (int vertex = 0; vertex < count; ++vertex) {
    for (const int source : sources_[vertex])
      if (depth[source] > depth[above[vertex]]) above[vertex] = source;
    depth[vertex] = depth[above[vertex]] + 1;
  }
  tree_size_.assign(count + 1, 1);
  for (int vertex = count; vertex-- > 0;) tree_size_[above[vertex]] += tree_size_[vertex];
  tree_first_.resize(count);
  std::vector<int> next_free(count + 1);
  for (int vertex = 0; vertex < count; ++vertex) {
    tree_first_[vertex] = next_free[above[vertex]];
    next_free[above[vertex]] += tree_size_[vertex];
    next_free[vertex] = tree_first_[vertex] + 1;
  }
}

int Contraction::find(int vertex) {
  for (; parent_[vertex] != vertex; vertex = parent_[vertex]) parent_[vertex] = parent_[parent_[vertex]];
  return vertex;
}

bool Contraction::tree_shows_detour(int from, int to) {
  return std::ranges::any_of(sources_[find(to)], [&](int other) {
    const int offset = tree_first_[other] - tree_first_[from];
    return offset >= 0 && offset < tree_size_[from] && find(other) != find(from);
  });
}

/// Collects the groups that `edges` lead to from `start` and that rank between it and `end`.
/// Returns false if one of them leads on to `end`.
bool Contraction::search(const Edges& edges, int start, int end, std::vector<int>& found) {
  const auto [low, high] = std::minmax(rank_[start], rank_[end]);
  ++visits_;
  for (std::size_t done = 0; done <= found.size(); ++done) {
    const int group = done == 0 ? start : found[done - 1];
    for (const int vertex : edges[group]) {
      const int next = find(vertex);
      if (next == end && group != start) return false;
      if (rank_[next] <= low || rank_[next] >= high || visit_[next] == visits_) continue;
      visit_[next] = visits_;
      found.push_back(next);
    }
  }
  return true;
}

void Contraction::absorb(Edges& edges, int kept, int gone) {
  edges[kept].insert(edges[kept].end(), edges[gone].begin(), edges[gone].end());
  edges[gone] = {};
  std::erase_if(edges[kept], [&](int vertex) { return find(vertex) == kept; });
}

bool Contraction::contract(int from, int to) {
  if (tree_shows_detour(from, to)) return false;
  const int early = find(from);
  const int late = find(to);
  std::vector<int> before;
  if (!search(sources_, late, early, before)) return false;
  if (!before.empty()) {
    // The groups between the two share out the same ranks again: those that `late` needs, the merged one, the rest.
    std::vector<int> after;
    search(targets_, early, late, after);
    const auto by_rank = [&](int group) { return rank_[group]; };
    std::ranges::sort(before, {}, by_rank);
    std::ranges::sort(after, {}, by_rank);
    std::vector<int> groups = std::move(before);
    groups.push_back(early);
    groups.push_back(late);
    groups.insert(groups.end(), after.begin(), after.end());
    std::vector<int> ranks(groups.size());
    std::ranges::transform(groups, ranks.begin(), by_rank);
    std::ranges::sort(ranks);
    for (std::size_t index = 0; index < groups.size(); ++index) rank_[groups[index]] = ranks[index];
  }
  parent_[late] = early;
  absorb(sources_, early, late);
  absorb(targets_, early, late);
  return true;
}

}
