// How an op is described: its ports, parameters, type rule and traits. See docs/extending.md.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skerry/params.hpp"
#include "skerry/region.hpp"

namespace SKERRY_API skerry {

struct Op;
class Value;

/// How an op's output relates to the value at a port that is `whole`, or that a lowering takes. Skerry follows this to
/// learn which region a model's output, or a crop, belongs to.
enum class Entries : std::uint8_t {
  /// It may have other entries, or the same in another order. Where that matters, Skerry checks the list's length and
  /// order on each frame, and refuses an op with state.
  unrelated,
  /// Its entry i is computed from entry i of this value, on the same frame.
  kept,
  /// It is this value or one of its entries, unchanged, though perhaps skipped or from another frame. The port takes
  /// any type.
  forwarded,
};

/// A place where an op takes values: `in`, or a key of its own such as `regions`.
struct Port {
  static constexpr int many = 1 << 20;

  std::string name = "in";
  std::string doc;
  int min = 1;
  int max = 1;
  /// Takes a list as it is, and empty data too. Given a list at any other port, the op runs once for each entry.
  bool whole = false;
  /// Its values may be given by name, as "in.left_eye".
  bool keyed = false;
  Entries entries = Entries::unrelated;
};

/// One use of an op, as its type rule, the backends and its kernel see it.
/// Where the op is mapped over a list, the types are those of one entry.
struct Operation {
  const Op* op = nullptr;
  Params params;
  /// For each input, in the order of the op's ports: the port's name, or "PORT.KEY".
  std::vector<std::string> ports;
  std::vector<Type> inputs;
  Type output;

  /// The index of the first input at this port.
  std::optional<std::size_t> find(std::string_view port) const;
};

/// Where the things in an op's first input picture lie in its output picture.
enum class Geometry : std::uint8_t {
  /// The op does not say. Where it matters, Skerry tries the kernel on a test picture, and refuses one that moves it.
  unstated,
  /// Each stays at its share of the width and the height, as in a filter or a resize.
  kept,
  /// Elsewhere, as in a flip or a warp. `Op::to_input` may say where.
  moved,
  /// The output is the part under the region that is the op's second input.
  cropped,
};

/// What one pixel of an op's output depends on in its images. Skerry moves crops, flips and picks of a channel ahead of
/// an op where this says that the result stays the same.
struct Footprint {
  /// Only on the pixels within this many columns and rows of its own place, by one rule for all places.
  std::optional<Size> radius;
  /// Only on its own channel, by one rule for all channels.
  bool per_channel = false;
};

/// When an op runs, counted in the ticks of its feed. See `Call::tick`.
struct Timing {
  /// Its kernel gives a value only on the ticks that are a multiple of this.
  int period = 1;
  /// On a file, its kernel also sees its inputs on this many later frames, in `Call::ahead`.
  int lookahead = 0;
  /// It does not wait for its input, but gives the newest value of it. The steps that only it reads are a slow branch.
  bool asynchronous = false;
  /// If not 0, it sees only those of the `lookahead` frames that are within this many seconds, by `Call::clock`.
  double lookahead_seconds = 0;
};

/// Internal: the ops that are part of a graph's own structure, which the compiler and the runtime handle themselves.
enum class Form : std::uint8_t {
  ordinary,
  input,
  constant,
  record,
  field,
  /// Its input's elements, under another shape.
  reshape,
  /// One run of a network, on an engine.
  model,
  /// The last frame's value in a cycle, as the user writes it, and the two nodes that it becomes.
  feedback,
  state_read,
  state_write,
  /// Its input, in another memory space.
  copy,
};

/// All that Skerry knows of an op but how to compute it. An op gives one value; several results form a record.
struct Op {
  std::string name;
  std::string doc;
  std::vector<Port> ports{Port{}};
  std::vector<Param> params;

  /// The type rule. It runs when the graph is built, with sizes that may be `any_size`, and again for each new size at
  /// run time. For inputs that do not fit it throws a `UsageError` with the cause and the cure, to which Skerry adds
  /// the op's name and the types.
  std::function<Type(const Operation&)> infer;
  /// Builds the same value from other ops, or returns nothing to leave this use to `infer` and a kernel. `inputs` are
  /// typed and already lowered, and keep their lists.
  std::function<std::optional<Value>(const Operation&, std::span<const Value> inputs)> lower;

  /// Keeps state from frame to frame. It runs in frame order for each source, and is never folded.
  bool stateful = false;
  /// The output's size depends on the data, so `infer` leaves it open even at run time, and the kernel makes the
  /// output.
  bool sized_by_data = false;
  /// Made only by lowering: left out of the reference, and refused in pipeline files.
  bool internal = false;

  /// It is a gate: its kernel may skip the output although it has all its inputs.
  bool may_skip = false;
  Geometry geometry = Geometry::unstated;
  /// For `Geometry::moved`: the map from the output's unit square to the input's. The operation has the call's sizes.
  std::function<Transform(const Operation&)> to_input;
  /// Without it, the op runs on every frame, and sees that frame alone.
  std::function<Timing(const Params&)> timing;
  /// How far a fused kernel may differ from the reference kernel, as a share of the largest value. Above 0, integers
  /// may also differ by one level.
  double tolerance = 0;
  Form form = Form::ordinary;
  /// It promotes the element types of its tensors as NumPy does. So an expression gives it whole numbers as `i64`,
  /// where other ops get every number as `f64`.
  bool promotes = false;
  /// For an op that gives an image. Without it, a pixel may depend on anything.
  std::function<Footprint(const Operation&)> footprint;
};

/// Adds an op under a new name, for graphs, pipeline files, `skerry ops` and `explain`. It may shadow a built-in op
/// that is newer than Skerry 0.1, which then still answers to "skerry:NAME".
const Op& define_op(Op op);
/// Throws a `UsageError` that suggests a similar name if there is no such op.
const Op& find_op(std::string_view name);
/// Sorted by name.
std::vector<const Op*> all_ops();

}  // namespace skerry
