// Real servers and senders on loopback, each in a process of its own.
#pragma once

#include <sys/types.h>

#include "media.hpp"

namespace skerry::test {

/// Runs a shell command in a folder, until it is destroyed.
class Peer {
 public:
  Peer(const ScratchFolder& folder, const std::string& command);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  /// Its standard output so far.
  std::string printed() const { return contents_of(log_); }
  /// The first line of that, once it is there.
  int port() const;
  /// As "127.0.0.1:PORT".
  std::string address() const { return "127.0.0.1:" + std::to_string(port()); }

 private:
  std::string log_;
  pid_t process_;
};

/// Commands for `tests/support/web_server.py` on the peer's folder, and for `rtsp_server.py`.
std::string web_server(const std::string& options = "");
std::string rtsp_server(const std::string& transport);
/// A command that sends H.264 without end, at 25 frames a second, with a key frame in each ten.
std::string sender(const std::string& output);

int free_port();
/// Whether it comes true, given ample time.
bool eventually(const std::function<bool()>& condition);

/// Each follows the last by 1/25 s, and nothing is reported missing.
testing::AssertionResult are_unbroken(const Reading& reading, std::size_t frames);

}
