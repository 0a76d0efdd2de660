#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// Divides an island into sweeps. There is one unless an op must have a computed input whole before it starts, the
/// outputs may differ in size, or many filters follow each other. For example, blur -> threshold is one sweep, and blur
/// -> warp_affine is two, since the warp may read any blurred pixel.
class IslandLayout {
 public:
  explicit IslandLayout(const Island& island);

  const Island& island() const { return island_; }
  bool is_input(int value) const { return value < std::ssize(island_.inputs); }
  const Island::Node& node(int value) const { return island_.nodes[value - island_.inputs.size()]; }
  const Type& type(int value) const;
  Reads reads(int value) const;
  /// A node's arguments, but for one of which it takes only the size.
  std::span<const int> pixel_arguments(int value) const;
  /// Of a tensor that holds a picture.
  Layout tensor_layout(int value) const;

  /// For each sweep, in order, the values that it writes to memory.
  const std::vector<std::vector<int>>& sweeps() const { return sweeps_; }
  bool is_written(int value) const { return written_by_[value] >= 0; }
  /// Whether the value is in memory when this sweep starts.
  bool ready(int value, int sweep) const {
    return is_input(value) || (written_by_[value] >= 0 && written_by_[value] < sweep);
  }
  /// The first value that is sure to have the same size.
  int sized_like(int value) const;
  /// The nodes that read it.
  const std::vector<int>& readers(int value) const { return readers_[value]; }

 private:
  std::vector<int> limit_depths();
  void assign_sweeps();
  std::optional<int> last_repeated(const std::vector<int>& depths) const;
  bool is_dear(int value) const;
  bool feeds_only(int value, int reader) const;
  bool must_be_whole(int value, int reader) const;

  const Island& island_;
  int first_;
  int count_;
  std::vector<std::vector<int>> readers_;
  std::vector<int> same_size_;
  /// The values that all their readers take from memory.
  std::vector<bool> ends_sweep_;
  std::vector<int> written_by_;
  std::vector<std::vector<int>> sweeps_;
};

}  // namespace skerry::halide
