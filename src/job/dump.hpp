#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "io/sinks/file_guard.hpp"
#include "skerry/stream.hpp"

namespace skerry::job {

/// Writes the tensors that went into and came out of each model, for a user to look at.
class Dump {
 public:
  struct FeedOptions {
    int number = 0;
    /// Whether its number stands in the files' names.
    bool numbered = false;
    /// Whether the user has limited its frames. Otherwise only its first are dumped.
    bool limited = false;
    /// Whether it leaves frames out, so that their numbers do not say which are its first.
    bool partial = false;
  };

  Dump(const std::string& folder, std::shared_ptr<io::FileGuard> guard);

  /// Any thread may call it.
  void add(const ModelActivity& run, const FeedOptions& feed);
  /// Writes the tensors' ranges.
  void finish();

 private:
  bool wants(const ModelActivity& run, const FeedOptions& feed);
  void write(const std::string& name, const Tensor& tensor);

  std::filesystem::path folder_;
  std::shared_ptr<io::FileGuard> guard_;
  std::mutex mutex_;
  /// The feed and the frame on which each model first ran.
  std::map<const ModelData*, std::pair<int, std::int64_t>> first_runs_;
  /// For each partial feed, the frames that are dumped.
  std::map<int, std::set<std::int64_t>> first_frames_;
  /// By file.
  std::map<std::string, std::string> ranges_;
};

}
