// Grows islands by contracting the edges between compatible ops. An island runs whole, so no path may leave it and come
// back. With `blur` and `add` on halide and `canny` on opencv,
//
//   blur -> canny -> add      blur -> add
//
// the edge from blur to add stays: their island would both feed canny and wait for it.
#include <algorithm>
#include <set>

#include "compiler/contraction.hpp"
#include "compiler/passes.hpp"
#include "compiler/tags.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

struct Edge {
  int read;
  int reader;
  /// Why its ends can never be in one island, or nothing.
  std::string_view obstacle;
};

/// Whether two ops of one step read the same picture, as the channels of a `split` do. Fused, they read it once.
bool are_siblings(const FlatGraph& flat, const Groups& groups, int first, int second) {
  const Instruction& a = flat.code[first];
  const Instruction& b = flat.code[second];
  const int from = groups.group_of[first];
  const int to = groups.group_of[second];
  return a.step == b.step && from >= 0 && from < to && groups.tags[from].empty() && groups.tags[to].empty() &&
         a.backend != nullptr && !runs_op_by_op(*a.backend) && a.arguments == b.arguments &&
         a.type.kind() == Kind::image && b.type.kind() == Kind::image && incompatibility(a, b).empty() &&
         a.rate.gate == b.rate.gate && a.rate.feeds_state == b.rate.feeds_state;
}

std::vector<Edge> edges_between(const FlatGraph& flat, const Groups& groups) {
  std::vector<Edge> edges;
  for (int reader = 0; reader < flat.size(); ++reader) {
    const Instruction& instruction = flat.code[reader];
    const int to = groups.group_of[reader];
    for (std::size_t index = 0; index < instruction.arguments.size(); ++index) {
      const int read = instruction.arguments[index];
      const int from = groups.group_of[read];
      if (from < 0 || from == to) continue;
      std::string_view obstacle = incompatibility(flat.code[read], instruction);
      if (obstacle.empty() && flat.code[read].rate.gate != instruction.rate.gate)
        obstacle = "one may be skipped while the other runs";
      if (obstacle.empty()) obstacle = barrier(flat, instruction, index);
      if (obstacle.empty() && groups.tags[from] != groups.tags[to]) obstacle = "a tag keeps other steps out";
      if (obstacle.empty() && flat.code[read].rate.feeds_state != instruction.rate.feeds_state)
        obstacle = "an error in one must not keep the other's frame from a step with state";
      edges.push_back({read, reader, obstacle});
    }
    // A step lowers to few ops, so a sibling is near.
    constexpr int nearby = 3;
    for (int other = std::max(reader - nearby, 0); other < reader; ++other)
      if (are_siblings(flat, groups, other, reader)) edges.push_back({other, reader});
  }
  return edges;
}

class Partition {
 public:
  explicit Partition(FlatGraph& flat) : flat_(flat), groups_(group_by_tags(flat)) {}

  void run() {
    const std::vector<Edge> edges = edges_between(flat_, groups_);
    Contraction graph(sources(edges));
    // A merge can remove the detour that forbade an earlier one.
    for (bool merged = true; merged;) {
      merged = false;
      for (const Edge& edge : edges) merged |= edge.obstacle.empty() && try_merge(graph, edge);
    }
    number_islands(graph);
    note_neighbours(graph, edges);
  }

 private:
  int vertex(int instruction) const { return vertex_of_[groups_.group_of[instruction]]; }

  /// An edge with an obstacle between ops of one backend gets a vertex of its own in the middle, which is never merged.
  /// Joining its ends by way of other edges is then a cycle like any other.
  std::vector<std::vector<int>> sources(const std::vector<Edge>& edges) {
    std::vector<std::vector<const Edge*>> arriving(groups_.tags.size());
    for (const Edge& edge : edges) arriving[groups_.group_of[edge.reader]].push_back(&edge);
    std::vector<std::vector<int>> result;
    for (const std::vector<const Edge*>& group : arriving) {
      std::vector<int> own;
      for (const Edge* edge : group) {
        own.push_back(vertex(edge->read));
        if (edge->obstacle.empty() || !same_backend(*edge)) continue;
        result.push_back({own.back()});
        own.back() = static_cast<int>(result.size()) - 1;
      }
      vertex_of_.push_back(static_cast<int>(result.size()));
      result.push_back(std::move(own));
    }
    ops_.assign(result.size(), 1);
    return result;
  }

  bool same_backend(const Edge& edge) const {
    const Backend* backend = flat_.code[edge.read].backend;
    return backend != nullptr && backend == flat_.code[edge.reader].backend;
  }

  int joint_size(Contraction& graph, const Edge& edge) const {
    return ops_[graph.find(vertex(edge.read))] + ops_[graph.find(vertex(edge.reader))];
  }

  bool try_merge(Contraction& graph, const Edge& edge) {
    const int from = vertex(edge.read);
    const int to = vertex(edge.reader);
    if (graph.find(from) == graph.find(to)) return false;
    const int size = joint_size(graph, edge);
    if (size > flat_.code[edge.reader].backend->island_limit() || !graph.contract(from, to)) return false;
    ops_[graph.find(to)] = size;
    return true;
  }

  void number_islands(Contraction& graph) {
    std::vector<int> island_at_rank(ops_.size(), -1);
    for (const int group : vertex_of_) island_at_rank[graph.rank(group)] = 0;
    int count = 0;
    for (int& island : island_at_rank)
      if (island == 0) island = count++;
    flat_.islands.resize(count);
    for (int number = 0; number < flat_.size(); ++number) {
      if (groups_.group_of[number] < 0) continue;
      const int island = island_at_rank[graph.rank(vertex(number))];
      flat_.code[number].island = island;
      flat_.islands[island].tag = groups_.tags[groups_.group_of[number]];
    }
  }

  void note_neighbours(Contraction& graph, const std::vector<Edge>& edges) {
    std::set<std::pair<int, int>> noted;
    for (const Edge& edge : edges) {
      const int from = flat_.code[edge.read].island;
      const int to = flat_.code[edge.reader].island;
      if (from == to || !same_backend(edge) || !noted.emplace(from, to).second) continue;
      const int limit = flat_.code[edge.reader].backend->island_limit();
      std::string reason(edge.obstacle);
      if (reason.empty())
        reason = joint_size(graph, edge) > limit ? fmt::format("together they would exceed {} ops", limit)
                                                 : "merging them would make a cycle";
      flat_.islands[to].apart.emplace_back(from, std::move(reason));
    }
  }

  FlatGraph& flat_;
  Groups groups_;
  std::vector<int> vertex_of_;
  /// The size of the island that each vertex stands for.
  std::vector<int> ops_;
};

}

void partition(FlatGraph& flat) { Partition(flat).run(); }

}
