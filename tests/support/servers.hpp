#pragma once

#include <sys/types.h>

#include <string>
#include <thread>
#include <vector>

namespace skerry::test {

/// GStreamer's RTSP server, in a process of its own, on loopback. It shows 25 frames a second.
class RtspCamera {
 public:
  RtspCamera() { start(); }
  RtspCamera(const RtspCamera&) = delete;
  RtspCamera& operator=(const RtspCamera&) = delete;
  ~RtspCamera() { kill(); }

  std::string url(const std::string& password = "s3cret") const;
  /// On the port that it had before, if any.
  void start();
  void kill();
  /// Keeps its connections open, and sends nothing more.
  void freeze() const;

 private:
  pid_t process_ = 0;
  int port_ = 0;
};

/// Listens on loopback. It answers the first requests with `replies`, one each, and hangs up; later ones get silence.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<std::string> replies = {});
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;
  ~ScriptedServer();

  /// As "127.0.0.1:PORT".
  const std::string& address() const { return address_; }

 private:
  int socket_;
  std::string address_;
  std::thread thread_;
};

}
