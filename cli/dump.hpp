#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "job.hpp"

namespace skerry::cli {

/// `--dump`: the tensors that went into and came out of each model.
class Dump {
 public:
  Dump(const Job& job, const std::string& folder);

  /// Any thread may call it. `stream` counts all of the run's feeds.
  void add(const ModelActivity& run, std::size_t stream);
  /// Writes the tensors' ranges.
  void finish();

 private:
  bool wants(const ModelActivity& run, std::size_t stream);
  void write(const std::string& name, const Tensor& tensor);

  const Job& job_;
  std::filesystem::path folder_;
  Claims claims_;
  std::mutex mutex_;
  /// The stream and the frame on which each model first ran.
  std::map<const ModelData*, std::pair<std::size_t, std::int64_t>> first_runs_;
  /// By file.
  std::map<std::string, std::string> ranges_;
};

}
