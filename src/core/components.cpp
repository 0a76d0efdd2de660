// Kosaraju's algorithm, with stacks of its own, since a chain may be longer than the call stack is deep.
#include "core/components.hpp"

#include <ranges>
#include <utility>

namespace skerry {
namespace {

using Edges = std::vector<std::vector<int>>;

std::vector<int> post_order(const Edges& edges) {
  std::vector<int> order;
  std::vector<bool> seen(edges.size());
  std::vector<std::pair<int, std::size_t>> path;
  const auto enter = [&](int vertex) {
    if (seen[vertex]) return;
    seen[vertex] = true;
    path.emplace_back(vertex, 0);
  };
  for (int start = 0; start < std::ssize(edges); ++start) {
    for (enter(start); !path.empty();) {
      auto& [vertex, next] = path.back();
      if (next < edges[vertex].size()) {
        enter(edges[vertex][next++]);
      } else {
        order.push_back(vertex);
        path.pop_back();
      }
    }
  }
  return order;
}

}

std::vector<int> strong_components(const Edges& edges) {
  Edges reversed(edges.size());
  for (int vertex = 0; vertex < std::ssize(edges); ++vertex)
    for (const int target : edges[vertex]) reversed[target].push_back(vertex);
  const std::vector<int> order = post_order(edges);
  std::vector<int> component(edges.size(), -1);
  for (const int root : std::views::reverse(order)) {
    for (std::vector<int> due{root}; !due.empty();) {
      const int vertex = due.back();
      due.pop_back();
      if (component[vertex] >= 0) continue;
      component[vertex] = root;
      due.insert(due.end(), reversed[vertex].begin(), reversed[vertex].end());
    }
  }
  return component;
}

}
