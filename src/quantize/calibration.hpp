// Drawing each model's inputs from a run, and the split between the frames that calibrate and those that judge.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "skerry/compare.hpp"
#include "skerry/model.hpp"

namespace skerry::quantizing {

/// Half of the frames, in stretches all along a feed. No sample is taken from them.
bool is_held_out(int feed, std::int64_t frame);

/// An even random draw of one model's inputs, as `.npy` files. The same runs give the same draw, in any order.
class Samples {
 public:
  explicit Samples(std::filesystem::path folder);

  /// Any thread may call it.
  void add(const ModelActivity& run);

  const std::filesystem::path& folder() const { return folder_; }
  std::int64_t runs() const { return runs_; }
  std::size_t size() const { return bytes_by_rank_.size(); }
  /// A tensor for each of the model's inputs.
  std::vector<Tensor> first() const;

 private:
  std::string path(std::uint64_t rank, std::size_t input) const;

  std::filesystem::path folder_;
  std::mutex mutex_;
  /// Each run gets a random rank, and the lowest stay.
  std::map<std::uint64_t, std::size_t> bytes_by_rank_;
  std::size_t bytes_ = 0;
  std::size_t inputs_ = 0;
  std::int64_t runs_ = 0;
};

struct CalibrationRun {
  std::vector<Type> input_types;
  std::int64_t failed_frames = 0;
};

/// Runs the feeds and fills the samples, which are listed by their models' names. It passes over a few damaged frames,
/// and throws if a source fails, or over a tenth of the frames.
CalibrationRun draw_samples(const Pipeline& pipeline, const std::vector<FeedSpec>& feeds,
                            std::map<std::string, Samples>& samples, const CompareOptions& options);

}
