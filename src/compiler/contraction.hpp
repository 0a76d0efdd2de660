#pragma once

#include <vector>

namespace skerry {

/// A graph without cycles whose edges can be contracted. It keeps a topological rank up to date as Pearce and Kelly do,
/// so that the search for a cycle stays between the two ends of an edge.
class Contraction {
 public:
  /// `sources[v]` lists the vertices with an edge to v, which all have lower numbers.
  explicit Contraction(std::vector<std::vector<int>> sources);

  /// The vertex that stands for all those merged with `vertex`.
  int find(int vertex);
  /// Merges the groups at the two ends of an edge and returns true, unless another path joins them.
  bool contract(int from, int to);
  /// Rises along every edge between groups.
  int rank(int vertex) { return rank_[find(vertex)]; }

 private:
  using Edges = std::vector<std::vector<int>>;

  void label_tree();
  bool tree_shows_detour(int from, int to);
  bool search(const Edges& edges, int start, int end, std::vector<int>& found);
  void absorb(Edges& edges, int kept, int gone);

  Edges sources_;
  Edges targets_;
  std::vector<int> parent_;
  std::vector<int> rank_;
  /// The number of the last search that reached each vertex.
  std::vector<int> visit_;
  int visits_ = 0;
  /// A spanning tree along longest paths, as intervals: it answers most questions about long edges without a search.
  std::vector<int> tree_first_;
  std::vector<int> tree_size_;
};

}
