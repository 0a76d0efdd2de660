#pragma once

#include <any>
#include <atomic>
#include <span>
#include <vector>

#include "core/plan.hpp"

namespace skerry {

/// Which frame of its feed a run is of. See `Call`.
struct FrameStamp {
  std::int64_t frame = 0;
  double time = 0;
  std::int64_t tick = 0;
  double clock = 0;
};

/// What a step that looks ahead learns of the rest of its feed. See `Call`.
struct LaterFrames {
  std::span<const LaterFrame> ahead;
  bool last = false;
};

/// A smaller copy of a slot's picture, for the islands that scale it down. The others read only the slot's size.
struct Substitute {
  int slot = -1;
  Data data;
  std::vector<int> islands;
};

/// Hears of a kernel's advice, with the title of its step.
using NoteListener = std::function<void(const std::string& title, const std::string& note)>;

/// About the memory that a value holds on to.
std::size_t bytes_in(const Data& data);

/// The slots of one frame on its way through a plan. It is used again for later frames, and remembers their sizes.
/// Different islands may run on it at the same time.
class Workspace {
 public:
  explicit Workspace(const Plan& plan);

  void begin(std::span<const Data> inputs, const FrameStamp& stamp = {}, const NoteListener* note = nullptr);
  void restamp(const FrameStamp& stamp) { stamp_ = stamp; }
  const FrameStamp& stamp() const { return stamp_; }
  void substitute(Substitute substitute) { substitute_ = std::move(substitute); }
  const Substitute& substitute() const { return substitute_; }
  /// Offers the caller's memory for an output. The island that writes the output uses it if the type is right.
  void offer(std::size_t output, const Data& memory);
  /// Runs an island, once or for each entry of its lists.
  void run(int island, const Executable& executable, std::any& state, const LaterFrames& later = {});
  /// An error of that island, with the user's step that it is from.
  std::exception_ptr blame(int island, const std::exception_ptr& error) const;
  const Data& output(std::size_t index) const { return slots_[plan_.outputs[index]]; }
  Data& slot(int index) { return slots_[index]; }
  const Data& slot(int index) const { return slots_[index]; }
  /// Lets go of all data.
  void end();

  // The parts of `run`, for an island that runs elsewhere.

  /// How often the island runs: once for each entry of its lists, once if it has none, or never if one was skipped.
  std::size_t entries(int island) const;
  /// The island's inputs for one entry.
  void gather(int island, std::size_t entry, std::vector<Data>& inputs) const;
  /// Takes the island's outputs, entry after entry, and frees the inputs that no other island is still to read.
  void store(int island, std::span<Data> outputs);

 private:
  struct Scratch {
    std::vector<Data> inputs;
    std::vector<Data> outputs;
    /// Of each value of the island, in the latest call.
    std::vector<Type> types;
    std::vector<bool> skipped;
    /// Whether the types of the nodes follow from those of the inputs.
    bool current = false;
    /// Users' kernels may do more than give a value, so each runs if it can, even where its readers cannot.
    bool has_effects = false;
    /// Whether its backend cannot leave out some of its ops, and what then runs in its place.
    bool fused = false;
    std::unique_ptr<Executable> unfused;
    /// The node that threw, if that is known.
    std::optional<std::size_t> culprit;
  };

  void run_on_device(int island, const Executable& executable);
  /// The caller's memory for an output, if it was offered and is of this type. Else empty data.
  Data take_offered(int slot, const Type& type);
  static bool lacks_some(const PlannedIsland& island, const Scratch& scratch);
  static bool update_types(const PlannedIsland& island, Scratch& scratch);

  const Plan& plan_;
  std::vector<Data> slots_;
  std::vector<std::atomic<int>> unread_;
  std::vector<Scratch> scratch_;
  Substitute substitute_;
  FrameStamp stamp_;
  const NoteListener* note_ = nullptr;
};

}
