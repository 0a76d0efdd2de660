#pragma once

#include <chrono>
#include <memory>

#include "serve/http/socket.hpp"
#include "serve/http/traffic.hpp"
#include "skerry/server.hpp"

namespace skerry::serve::http {

/// Speaks HTTP/1.1 through libmicrohttpd, with a thread for each connection, within the options' limits.
class Daemon {
 public:
  /// Clients wait until `start`.
  Daemon(Descriptor listener, const ServerOptions& options, Traffic& traffic);
  /// Cuts the connections, and waits for the actions that are running.
  ~Daemon();

  void start(Router router);
  /// Waits until no request is being answered, and returns false at the deadline.
  bool wait_until_quiet(std::chrono::steady_clock::time_point deadline);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}
