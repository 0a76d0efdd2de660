// For those who extend Skerry: kernels for single ops, and backends for whole islands. See docs/extending.md.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "skerry/data.hpp"
#include "skerry/op.hpp"

namespace SKERRY_API skerry {

/// Ops that one backend runs whole. Its values are numbered: first the inputs, then the nodes.
/// An island that is mapped over a list describes the work for one entry.
struct Island {
  struct Input {
    Type type;
    /// Not empty if the value is known now. It is still passed to each call.
    Data constant;
  };
  struct Node {
    Operation operation;
    /// The numbers of its inputs, all lower than its own.
    std::vector<int> arguments;
  };

  std::vector<Input> inputs;
  std::vector<Node> nodes;
  /// The numbers of the nodes that are read outside, each once.
  std::vector<int> outputs;
};

/// A step's inputs on a later frame.
struct LaterFrame {
  std::span<const Data> inputs;
  std::int64_t frame = 0;
  double time = 0;
  double clock = 0;
};

/// One run of an island, or of a single op.
struct Call {
  /// Tensors are packed. Only `whole` ports see empty data.
  std::span<const Data> inputs;
  /// Images and tensors come allocated, unless the op is `sized_by_data`: write into them. Assign all other kinds.
  /// Assigning over an allocated output is allowed too, and assigning empty data skips the value.
  std::span<Data> outputs;
  /// The type of each value of the island, with this call's sizes. For a single op: its inputs, then its output.
  std::span<const Type> types;
  /// For stateful ops: empty at first, and kept from frame to frame of one source.
  std::any& state;
  /// The frame's index in its source, and its time in seconds.
  std::int64_t frame = 0;
  double time = 0;
  /// How many frames the feed had taken in before this one, failed ones included. Dropped frames have no tick.
  std::int64_t tick = 0;
  /// For an op with a `Timing::lookahead`: the frames within that many ticks, in order. It leaves out those that failed
  /// before this step or have other types, and is empty on a live source.
  std::span<const LaterFrame> ahead = {};
  /// A kernel may leave advice for the user here. `StreamOptions::note` hears a step's first.
  std::string note = {};
  /// Internal: the node of the island that threw or left the note, if the backend can tell.
  std::optional<std::size_t> culprit = {};
  /// Seconds since the feed's first frame. It follows `time`, but only goes forward: a frame whose time stands still or
  /// jumps back counts as 1/30 s.
  double clock = 0;
  /// For an op with a `Timing::lookahead`: the file ends within that many ticks, and no later frame reaches this step.
  /// It is also true for a single picture and a direct call, and never on a live source.
  bool last = false;
};

/// A loaded island. Many threads run it at once, so whatever changes belongs in `Call::state`.
class Executable {
 public:
  virtual ~Executable() = default;
  virtual void run(Call& call) const = 0;
};

/// A backend's answer about one op.
struct Verdict {
  enum class Answer : std::uint8_t { yes, if_fused, no, last_resort };

  static Verdict yes() { return {Answer::yes, {}}; }
  /// Yes, but the next backend is the better choice if the op has no neighbour here to fuse with.
  static Verdict if_fused(std::string reason) { return {Answer::if_fused, std::move(reason)}; }
  /// Yes, but any later backend is the better choice, unless the op is pinned here.
  static Verdict last_resort(std::string reason) { return {Answer::last_resort, std::move(reason)}; }
  static Verdict no(std::string reason) { return {Answer::no, std::move(reason)}; }

  Answer answer = Answer::no;
  /// Shown by `explain`, and in the error for a refused pin.
  std::string reason;
};

using Bytes = std::vector<std::byte>;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual Verdict supports(const Operation& operation) const = 0;
  /// The most ops that it wants in one island.
  virtual int island_limit() const { return 64; }
  /// The slow part, if there is one: turns an island into plain bytes, such as machine code.
  virtual Bytes compile(const Island& /*island*/) const { return {}; }
  /// Makes an island runnable, from what `compile` gave. The island outlives the result.
  virtual std::unique_ptr<Executable> load(const Island& island, const Bytes& code) const = 0;
};

/// Adds a backend under a new name. Unless the user lists the backends, it is asked before the built-in ones.
void define_backend(std::shared_ptr<const Backend> backend);

/// Computes one op in plain C++.
struct Kernel {
  std::string op;
  /// Writes `call.outputs[0]`.
  std::function<void(const Operation&, Call&)> run;
  /// Without it, the kernel takes every use that the op's type rule accepts.
  std::function<Verdict(const Operation&)> supports;
};

/// Adds a kernel to the backend `user`, which is asked first. So it serves a user's own op, or replaces a built-in
/// kernel.
void define_kernel(Kernel kernel);

}  // namespace skerry
