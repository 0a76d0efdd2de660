#pragma once

#include <any>
#include <atomic>
#include <span>
#include <vector>

#include "core/plan.hpp"
#include "runtime/device_copies.hpp"

namespace skerry {

/// The slots of one frame on its way through a plan. It is used again for later frames, and remembers their sizes.
/// Different steps may run on it at the same time.
class Workspace {
 public:
  explicit Workspace(const Plan& plan);

  void begin(std::span<const Data> inputs, std::int64_t frame, double time);
  /// Offers the caller's memory for an output. The step that writes the output uses it if the type is right.
  void offer(std::size_t output, const Data& memory);
  /// Runs an island, once or for each entry of its lists.
  void run(int step, const Executable& executable, std::any& state);
  const Data& output(std::size_t index) const { return slots_[plan_.outputs[index]]; }
  Data& slot(int index) { return slots_[index]; }
  /// Lets go of all data.
  void end();

  // The parts of `run`, for a step that runs elsewhere.

  /// How often the island runs: once for each entry of its lists, once if it has none, or never if one was skipped.
  std::size_t entries(int step) const;
  /// The island's inputs for one entry.
  void gather(int step, std::size_t entry, std::vector<Data>& inputs) const;
  /// Takes the island's outputs, entry after entry, and frees the inputs that no other step is still to read.
  void store(int step, std::span<Data> outputs);

 private:
  struct Scratch {
    std::vector<Data> inputs;
    std::vector<Data> outputs;
    /// Of each value of the island, in the latest call.
    std::vector<Type> types;
    std::vector<bool> skipped;
    /// Whether the types of the nodes follow from those of the inputs.
    bool current = false;
  };

  static bool size_up(const Step& step, Scratch& scratch);

  const Plan& plan_;
  std::vector<Data> slots_;
  std::vector<std::atomic<int>> unread_;
  std::vector<Scratch> scratch_;
  DeviceCopies on_device_;
  std::int64_t frame_ = 0;
  double time_ = 0;
};

}
