#include "peers.hpp"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <thread>

#include "core/fail.hpp"

namespace skerry::test {

Peer::Peer(const ScratchFolder& folder, const std::string& command) {
  static std::atomic<int> count = 0;
  [[maybe_unused]] static const int direct = setenv("no_proxy", "127.0.0.1", 1);
  log_ = folder.write(fmt::format("peer{}.log", ++count), "");
  const std::string line = fmt::format("cd '{}' && exec {} >'{}' </dev/null", folder / "", command, log_);
  process_ = fork();
  if (process_ < 0) fail("cannot start {}", command);
  if (process_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
  _exit(1);
}

Peer::~Peer() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

int Peer::port() const {
  if (!eventually([&] { return printed().find('\n') != std::string::npos; })) fail("a server did not start");
  return std::stoi(printed());
}

std::string web_server(const std::string& options) {
  return "/usr/bin/python3 '" SUPPORT_FOLDER "/web_server.py' . " + options;
}

std::string rtsp_server(const std::string& transport) {
  return "/usr/bin/python3 '" SUPPORT_FOLDER "/rtsp_server.py' 0 " + transport;
}

std::string sender(const std::string& output) {
  return "ffmpeg -v fatal -re -f lavfi -i testsrc2=s=64x48:r=25 -c:v libx264 -preset ultrafast -tune zerolatency "
         "-threads 1 -g 10 " +
         output;
}

int free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in local{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(local);
  auto* address = reinterpret_cast<sockaddr*>(&local);
  if (bind(probe, address, size) != 0 || getsockname(probe, address, &size) != 0) fail("there is no free port");
  close(probe);
  return ntohs(local.sin_port);
}

bool eventually(const std::function<bool()>& condition) {
  for (int wait = 0; wait < 3000 && !condition(); ++wait) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return condition();
}

testing::AssertionResult are_unbroken(const Reading& reading, std::size_t frames) {
  if (reading.frames.size() != frames || !reading.error.empty())
    return testing::AssertionFailure() << reading.frames.size() << " frames, and then '" << reading.error << "'";
  for (std::size_t i = 1; i < frames; ++i) {
    const Frame& frame = reading.frames[i];
    const double step = frame.time - reading.frames[i - 1].time;
    if (std::abs(step - 0.04) > 0.01 || frame.gap > 0 || frame.undecodable > 0)
      return testing::AssertionFailure() << fmt::format("frame {} comes after {} s, with a gap of {} s and {} lost", i,
                                                        step, frame.gap, frame.undecodable);
  }
  return testing::AssertionSuccess();
}

}
