// Turning a pipeline's models into int8, where that pays. See docs/quantize-and-compare.md.
#pragma once

#include <optional>

#include "skerry/compare.hpp"
#include "skerry/pipeline_file.hpp"

namespace SKERRY_API skerry {

struct QuantizeOptions {
  /// The written pipeline file has these changes in it.
  PipelineFileOptions file;
  CompileOptions compile;
  /// The least agreement that every output must keep.
  double agreement = 0.95;
  /// A model must be this many times as fast in int8. With 0, its speed does not matter.
  double speedup = 1.15;
  /// As in `CompareOptions`.
  float score = 0.5F;
  /// A Python that has NNCF. The default is `SKERRY_PYTHON`, or else `python3`.
  std::string python;
  /// Hears of each stage as it begins.
  std::function<void(const std::string&)> note;
  /// As in `CompareOptions`. While no job runs, its statistics are empty.
  std::function<void(const JobStats&)> progress;
};

struct Quantization {
  struct Decision {
    std::string model;
    bool int8 = false;
    /// A sentence for the user.
    std::string reason;
    /// Where they were measured: the speed-up of the model alone, and the least agreement among the outputs.
    std::optional<double> speedup;
    std::optional<double> agreement;
  };

  /// As `skerry quantize` prints it, with and without `--format json`.
  std::string json() const;
  std::string text() const;

  /// The pipeline file that was written.
  std::string pipeline;
  std::vector<Decision> models;
};

/// Calibrates each model on the tensors that the pipeline gives it, and keeps int8 where that is faster and agrees on
/// other frames. It writes those models into `folder`, with a pipeline file of the same name. The feeds are as for
/// `compare_pipelines`.
Quantization quantize(const std::string& pipeline_file, const std::vector<FeedSpec>& feeds, const std::string& folder,
                      const QuantizeOptions& options = {});

}  // namespace skerry
