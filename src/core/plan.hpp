// The compiler's output and the runtime's input: islands, and the slots between them.
#pragma once

#include <algorithm>
#include <exception>
#include <optional>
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
  /// The island that writes it, or -1 for an input or a constant.
  int writer = -1;
  /// The islands that read it, once for each of their inputs. Its memory goes back to the pool when they are done,
  /// unless it is `kept`.
  std::vector<int> readers;
  /// It is an output of the plan.
  bool kept = false;
  /// Where its writer leaves its images and tensors. `insert_copies` knows which may lie elsewhere.
  MemorySpace space;
};

/// How a model's island uses the request pool.
struct PoolSettings {
  int requests = 1;
  int batch = 1;
  bool async = false;
};

/// How far past a frame an island looks: up to `frames` ticks, and unless `seconds` is 0, no further than that in time.
struct Lookahead {
  int frames = 0;
  double seconds = 0;

  static Lookahead of(const Timing& timing) { return {std::max(timing.lookahead, 0), timing.lookahead_seconds}; }
  bool timed() const { return seconds > 0; }
  /// Whether it sees a frame that is this much later.
  bool reaches(std::int64_t ticks, double clock) const { return ticks <= frames && (!timed() || clock <= seconds); }
};

/// One island, with its place in the plan.
struct PlannedIsland {
  std::string name;
  /// A backend's name or, for a model, its engine's.
  std::string backend;
  Target target;
  Island body;
  Bytes code;
  /// Slots, one for each input and output of the body.
  std::vector<int> inputs;
  std::vector<int> outputs;
  /// For each input: whether it is a list that the island takes entry by entry.
  std::vector<bool> mapped;
  /// Set if the island is one run of a model.
  Model model;
  PoolSettings pool;
  /// Not empty if the island takes a feed's frames in order. It names the island's state in that feed, and is the same
  /// in the plans of other formats. The two ends of a cycle share it.
  std::string state;
  /// Its `Timing`, as far as the runtime needs it. It has data on the ticks that are a multiple of `period`.
  int period = 1;
  Lookahead lookahead;
  /// Branch 0 takes every frame. Any other is slow: it takes a frame only when it has none, and no result waits for it.
  int branch = 0;
  /// If not 0, the island does not wait for its input, but gives what this slow branch last made of it.
  int latest_of = 0;

  /// For each node, the name of the user's step that it came from.
  std::vector<std::string> origins;
  /// For `explain`: why an op fell back, or why this island stayed apart from a neighbour.
  std::vector<std::string> notes;

  bool is_mapped() const;
  /// Ops of the other forms than `ordinary` that matter to the runtime are alone in their islands.
  bool is(Form form) const { return body.nodes[0].operation.op->form == form; }
  /// For messages: "step 'NAME'" for the node's step or the island's only one, or else the island and its steps.
  std::string title(std::optional<std::size_t> node = {}) const;
  /// The error with that title, and the step as a field, unless it names a step already.
  std::exception_ptr blame(const std::exception_ptr& error, std::optional<std::size_t> node = {}) const;
  /// Throws the exception being handled so.
  [[noreturn]] void rethrow(std::optional<std::size_t> node = {}) const;
  /// A node's type when the island's earlier values have these types, which may have sizes that the plan leaves open.
  Type type_of(std::size_t node, std::span<const Type> values) const;
  /// Of a model: the shape of each input, for one item.
  std::vector<Shape> item_shapes() const;
};

/// All that is needed to run a graph on inputs of one format, as plain data. Each island comes after those that it
/// reads.
struct Plan {
  std::vector<Slot> slots;
  std::vector<PlannedIsland> islands;
  /// Slots. An input that nothing uses has none, which is -1.
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::string> output_names;
  int threads = 1;
  int branches = 1;
  Target target;
};

/// Works out each slot's writer and readers, and whether it is kept, from the islands and the outputs.
void connect_slots(Plan& plan);

}  // namespace skerry
