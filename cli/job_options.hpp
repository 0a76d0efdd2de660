// What `run` and `serve` share round their job.
#pragma once

#include "console.hpp"
#include "loaded_pipeline.hpp"

namespace skerry::cli {

/// Tells the failures, and remembers whose fault they were.
class FailureLog {
 public:
  void add(const Failure& failure);

  /// Whether the command was wrong: an output can never be written, or the pipeline fits none of the inputs.
  bool is_wrong_usage(const JobStats& stats) const;
  /// The exit status, if only the outputs count.
  int status_of_outputs() const;

 private:
  Throttle errors_{"more errors of this minute are only counted; --results has each frame's own"};
  bool failed_output_ = false;
  bool wrong_output_ = false;
  bool only_usage_errors_ = true;
};

/// The command line's options, with its outputs to save. `failures` must outlive the job.
JobOptions job_options(const RunOptions& given, const LoadedPipeline& loaded, FailureLog& failures);

}
