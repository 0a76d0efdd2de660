#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "claims.hpp"
#include "job.hpp"

namespace skerry::cli {

/// The files that `run` writes. Those that are not finished when it is destroyed are abandoned.
class Outputs {
 public:
  /// Checks the names and the paths, and writes nothing yet.
  Outputs(const Job& job, const RunOptions& options);

  /// The file's graph, less the images that nobody saves.
  Graph wanted(const std::vector<Type>& input_types) const;

  /// For `--resume`: reads the earlier files, and makes `options` skip the pictures that they hold.
  void resume(OpenOptions& options);
  /// How many frames were kept from those files.
  std::int64_t kept() const { return kept_.value_or(0); }

  /// Opens the files for the feeds of one stream.
  void begin(const std::vector<Feed>& feeds);
  void write(Result result);
  /// Finishes those files, even if one of them fails. A feed that gave no frame leaves none.
  void end(const std::function<void(const Error&)>& on_error);
  /// Finishes the files that all streams share.
  void finish();

  /// As in "a.jsonl, b.mp4", or empty.
  std::string written() const;

 private:
  struct Save {
    std::string output;
    std::string path;
    bool written = false;
  };
  struct FeedFiles {
    Feed feed;
    /// One for each save, once they are open.
    std::vector<std::unique_ptr<Sink>> sinks;
    bool has_frames = false;
  };
  void add_save(const std::string& argument);
  void check_resumed();
  void open(FeedFiles& files);

  const Job& job_;
  const RunOptions& options_;
  Claims claims_;
  std::vector<Save> saves_;
  std::unique_ptr<Sink> results_;
  std::optional<std::int64_t> kept_;
  /// How often each name is among the kept frames, less those that the source has been asked about.
  std::unordered_map<std::string, int> done_;
  /// Nothing until it has been asked.
  std::optional<std::int64_t> skipped_;
  std::vector<FeedFiles> feeds_;
};

}
