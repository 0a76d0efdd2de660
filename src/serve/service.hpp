// All that the server can tell and do, without HTTP. Any thread may use it.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "serve/line_broadcast.hpp"
#include "serve/status.hpp"
#include "skerry/server.hpp"

namespace skerry::serve {

/// There is no source or event of that name.
struct NotFound : UsageError {
  using UsageError::UsageError;
};

/// A picture is over `ServerOptions::max_pixels`.
struct TooLarge : UsageError {
  using UsageError::UsageError;
};

struct Snapshot {
  /// Null if no new picture came in time.
  std::shared_ptr<const std::string> jpeg;
  /// It grows with each frame.
  std::int64_t serial = 0;
  /// No further picture will come.
  bool ended = false;
};

/// What became of a picture that was sent.
struct Answer {
  /// The line of the results, with its line feed. It holds the error if the picture has `failed`.
  std::string line;
  bool failed = false;
  /// If it was asked for, and the pipeline gave a picture.
  std::string jpeg;
};

class Service {
 public:
  /// Starts the job.
  Service(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions job, const ServerOptions& options);
  ~Service();

  Job& job();
  /// As `Server::reload`.
  void reload(const std::function<Reload()>& load);

  /// `details` adds the sources' totals and the events.
  Status status(bool details);
  /// The lines of the results, which are made only while somebody listens.
  LineBroadcast& lines();

  /// Adds or replaces a source, from JSON with the keys of a sources file. Its URL is opened as `remote_only`. It
  /// returns whether the name is new, and throws a `UsageError` that shows no secret.
  bool put_source(const std::string& name, const std::string& json);
  void remove_source(const std::string& name);

  /// The source's newest picture with its results, once there is one with a serial above `after`. It is drawn and
  /// encoded here, once for all who ask for the same frame and `width`. That is the most that is wanted, or 0 for all.
  Snapshot snapshot(const std::string& name, int width, std::int64_t after, std::chrono::nanoseconds patience);
  /// As a JPEG, for an `Event` that `has_picture`.
  std::string event_picture(std::int64_t number);

  /// Runs the pipeline on a picture's file. Other inputs get the constants of the source `like` or, without a name, of
  /// the first. It throws a `UsageError` for bytes that are no picture.
  Answer run(std::string file, const std::string& like, bool draw);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}
