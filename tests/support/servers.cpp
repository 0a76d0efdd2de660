#include "support/servers.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "core/fail.hpp"

namespace skerry::test {

std::string RtspCamera::url(const std::string& password) const {
  return fmt::format("rtsp://admin:{}@127.0.0.1:{}/live", password, port_);
}

void RtspCamera::start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe");
  const std::string port = std::to_string(port_);
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    // Debian's GStreamer bindings are for Debian's Python.
    execl("/usr/bin/python3", "/usr/bin/python3", RTSP_SERVER, port.c_str(), nullptr);
    _exit(1);
  }
  close(ends[1]);
  std::array<char, 16> line{};
  const ssize_t count = read(ends[0], line.data(), line.size() - 1);
  close(ends[0]);
  if (count <= 0) fail("the RTSP server did not start");
  port_ = std::stoi(line.data());
}

void RtspCamera::kill() {
  if (process_ <= 0) return;
  ::kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
  process_ = 0;
}

void RtspCamera::freeze() const {
  if (process_ > 0) ::kill(process_, SIGSTOP);
}

ScriptedServer::ScriptedServer(std::vector<std::string> replies)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  setenv("no_proxy", "127.0.0.1", 1);
  sockaddr_in local{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(local);
  auto* address = reinterpret_cast<sockaddr*>(&local);
  if (bind(socket_, address, size) != 0 || listen(socket_, 16) != 0 || getsockname(socket_, address, &size) != 0)
    fail("cannot listen on loopback");
  address_ = fmt::format("127.0.0.1:{}", ntohs(local.sin_port));
  thread_ = std::thread([this, replies = std::move(replies)] {
    for (const std::string& reply : replies) {
      const int client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC);
      if (client < 0) return;
      std::array<char, 4096> request{};
      if (read(client, request.data(), request.size()) > 0) send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      close(client);
    }
  });
}

ScriptedServer::~ScriptedServer() {
  shutdown(socket_, SHUT_RDWR);
  thread_.join();
  close(socket_);
}

}
