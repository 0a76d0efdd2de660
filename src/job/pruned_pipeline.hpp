#pragma once

#include <mutex>

#include "job/reporter.hpp"

namespace skerry::job {

/// A job's pipeline, less the images that nobody saves. Which outputs are images follows from the inputs' types, so the
/// first frame that fits the pipeline settles it, whichever feed that is from. Any thread may use it.
class PrunedPipeline {
 public:
  PrunedPipeline(Pipeline whole, const JobOptions& options, Reporter& reporter);

  Pipeline whole() const;
  /// The outputs that are computed even if they are images.
  const std::vector<std::string>& saved() const { return saved_; }
  /// Only for a job that does not prune, and so calls none of the members below.
  void replace(Pipeline whole);

  /// Nothing until a frame has fitted.
  std::optional<Pipeline> settled() const;

  /// Compiles for a feed whose frames all have these types, and throws if they do not fit.
  Pipeline prepare_for_all(const std::vector<Type>& types);
  /// The same for a picture, but its size is left for the stream to judge.
  Pipeline prepare_for_format(const std::vector<Type>& types);
  /// The same for a folder's first picture. The later ones may have other formats, so it throws only if none would fit.
  Pipeline prepare_for_pictures(const std::vector<Type>& first);

 private:
  Pipeline pruned_for(const std::vector<Type>& types);
  Pipeline settle(Pipeline pruned);

  Pipeline whole_;
  std::vector<std::string> saved_;
  Reporter& reporter_;
  mutable std::mutex mutex_;
  std::optional<Pipeline> pruned_;
  bool settled_ = false;
  bool gives_nothing_ = false;
};

}
