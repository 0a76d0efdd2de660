#pragma once

// A job that can be watched and changed over HTTP, as in `skerry serve`. See docs/serving.md.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "skerry/job.hpp"
#include "skerry/pipeline_file.hpp"

namespace SKERRY_API skerry {

struct ServerOptions {
  /// An address other than loopback needs a token. Port 0 takes any that is free.
  std::string host = "127.0.0.1";
  int port = 8750;
  /// What clients must send. Without one, sources cannot be changed.
  std::string token;
  /// The image output to show. By default it is the last one or, if there is none, the frame with its regions drawn.
  std::string view;
  /// For the sources and the pictures that come over HTTP.
  OpenOptions open;

  /// A request beyond these is refused: the bytes of its body, and the pixels of its picture.
  std::int64_t max_body = 32 << 20;
  std::int64_t max_pixels = 50'000'000;
  int max_connections = 128;
  /// For how many seconds a client may neither send nor read.
  double idle_timeout = 30;
};

/// The feed for an entry of a sources file. What the entry says comes before `options`.
FeedSpec feed_of(const SourceEntry& entry, OpenOptions options = {});

/// What a server is to run from now on.
struct Reload {
  Pipeline pipeline;
  std::vector<FeedSpec> feeds;
  /// As `JobOptions::protect`.
  std::vector<std::string> protect;
};

/// Any thread may call any member but the destructor.
class Server {
 public:
  /// Checks the options, listens, and starts a job that stays open until it is stopped. There may be no feeds.
  Server(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions job = {}, ServerOptions options = {});
  Server(Server&& other) noexcept;
  Server& operator=(Server&& other) noexcept;
  /// Closes the connections, and ends the job.
  ~Server();

  int port() const;
  /// Changes to what `load` gives. Feeds are matched by name, and one that is still the same stays connected and keeps
  /// its tracks. If `load` throws, or what it gives does not fit, this throws, and all goes on as it was.
  void reload(const std::function<Reload()>& load);

  /// As those of `Job`.
  void stop();
  bool wait(std::chrono::nanoseconds patience = Job::forever);
  JobStats stats() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace skerry
