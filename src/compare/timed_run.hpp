#pragma once

#include "skerry/compare.hpp"

namespace skerry::comparing {

/// Of all the process's threads.
double processor_seconds();
double wall_seconds();

/// Throws a `UsageError` for a feed that would not give the same frames a second time.
void check_repeatable(const FeedSpec& feed);

/// One feed running through a pipeline, as a job whose results the caller takes. It must stay on one thread.
class TimedRun {
 public:
  TimedRun(const Pipeline& pipeline, const FeedSpec& feed, const CompareOptions& options, JobOptions job = {});

  /// Nothing at the end.
  std::optional<Result> next();
  /// Takes the rest, and drops it.
  void finish();
  /// From the start to the end. The caller's own processor time is left out.
  const Comparison::Side& cost() const { return cost_; }
  /// Whether that includes compiling, for a format that the pipeline had not met.
  bool compiled() const { return pipeline_.stats().compiles != compiles_; }
  std::vector<Type> input_types() const { return job_.input_types(0); }

 private:
  Pipeline pipeline_;
  const CompareOptions& options_;
  int compiles_;
  double processor_start_;
  double wall_start_;
  double last_progress_ = 0;
  bool ended_ = false;
  Comparison::Side cost_;
  Job job_;
};

}
