#pragma once

#include <string>
#include <vector>

#include "core/target.hpp"
#include "skerry/backend.hpp"
#include "skerry/model.hpp"

namespace skerry {

/// A value that crosses an island's boundary.
struct Slot {
  std::string name;
  Type type;
  /// Not empty for a constant.
  Data constant;
  /// The step that writes it, or -1 for an input or a constant.
  int writer = -1;
  /// The steps that read it, once for each of their inputs. Its memory goes back to the pool when they are done, unless
  /// it is `kept`.
  std::vector<int> readers;
  /// It is an output of the plan.
  bool kept = false;
};

/// How a model's step uses the request pool.
struct PoolSettings {
  int requests = 1;
  int batch = 1;
  bool async = false;
};

/// One island, with its place in the plan.
struct Step {
  std::string name;
  /// A backend's name or, for a model, its engine's.
  std::string backend;
  Target target;
  Island island;
  Bytes code;
  /// Slots, one for each input and output of the island.
  std::vector<int> inputs;
  std::vector<int> outputs;
  /// For each input: whether it is a list that the island takes entry by entry.
  std::vector<bool> mapped;
  /// Set if the island is one `run_model`.
  Model model;
  PoolSettings pool;
  bool stateful = false;
  /// It has data on every frame whose index is a multiple of this.
  int period = 1;
  /// Branch 0 takes every frame. Any other is slow: it takes a frame only when it has none, and no result waits for it.
  int branch = 0;
  /// If not 0, the step does not wait for its input, but gives what this slow branch last made of it.
  int latest_of = 0;

  /// For each node, the name of the user's step that it came from.
  std::vector<std::string> origins;
  /// For `explain`: why an op fell back, or why this island stayed apart from a neighbour.
  std::vector<std::string> notes;

  bool is_mapped() const;
  /// For messages: the user's step if it holds only one, or else the island and its steps.
  std::string title() const;
  /// A node's type when the island's earlier values have these types, which may have sizes that the plan leaves open.
  Type type_of(std::size_t node, std::span<const Type> values) const;
  /// Of a model: the shape of each input, for one item.
  std::vector<Shape> item_shapes() const;
};

/// All that is needed to run a graph on inputs of one format, as plain data. Each step comes after those that it reads.
struct Plan {
  std::vector<Slot> slots;
  std::vector<Step> steps;
  /// Slots. An input that nothing uses has none, which is -1.
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::string> output_names;
  int threads = 1;
  int branches = 1;
};

}  // namespace skerry
