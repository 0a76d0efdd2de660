// A model that was exported for a batch of N runs on fewer items too: the rest of its batch is filled with copies of
// the first item, and their results are dropped.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/engine.hpp"

namespace skerry {

/// The length above 1 at which a model's batch is fixed, or 1.
std::int64_t fixed_batch_of(const ModelInfo& model);

/// Whether an output of this type lists a whole batch's detections in rows of seven that begin with their item's index,
/// as YOLOv7's Nx7 and an SSD's 1x1xNx7 do. An item then has its run to itself, and gets its own rows.
bool has_indexed_rows(const Type& output, std::int64_t batch);

/// How inputs of some shapes fill a model's fixed batch.
class FixedBatch {
 public:
  FixedBatch(const ModelInfo& model, std::span<const Shape> inputs);

  /// Whether there is anything to fill. There is not if the model is given its whole batch.
  explicit operator bool() const { return !filled_.empty(); }
  std::int64_t size() const { return size_; }
  /// Whether every input differs from item to item, so that several items can share a run.
  bool fills_all() const { return filled_.size() == whole_.size(); }
  /// The shapes that the engine gets.
  const std::vector<Shape>& whole() const { return whole_; }

  /// Gives requests that take 1 to `size()` stacked items, on a network that was compiled for `whole()`.
  std::unique_ptr<CompiledNetwork> filling(std::unique_ptr<CompiledNetwork> network) const;

 private:
  std::int64_t size_;
  std::vector<Shape> whole_;
  /// The indices of the inputs that are filled.
  std::vector<std::size_t> filled_;
  /// For each output, whether it `has_indexed_rows`.
  std::vector<bool> indexed_;
};

}  // namespace skerry
