#include "serve/http/connections.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <cerrno>

#include "core/fail.hpp"
#include "platform/threads.hpp"

namespace skerry::serve::http {
namespace {

using namespace std::chrono_literals;

/// A body must come at 4,000 bytes a second or more.
constexpr auto time_for_byte = 250us;
constexpr auto linger_time = 2s;
constexpr std::size_t most_lingering = 256;

void set_options(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
  // A slow viewer gets the newest picture, and not megabytes of old ones from the kernel's queue.
  const int unsent_bytes = 64 << 10;
  setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_bytes, sizeof(unsent_bytes));
}

/// Returns false once the client has closed its side.
bool discard_input(int socket) {
  static thread_local std::vector<char> scrap(64 << 10);
  const ssize_t count = recv(socket, scrap.data(), scrap.size(), MSG_DONTWAIT);
  return count > 0 || (count < 0 && errno == EAGAIN);
}

}

Connections::Connections(Descriptor listener, const ServerOptions& options, Traffic& traffic)
    : listener_(std::move(listener)),
      limit_(options.max_connections),
      idle_(std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.idle_timeout))),
      traffic_(traffic) {}

void Connections::start(Taker taker) {
  taker_ = std::move(taker);
  thread_ = std::thread([this] {
    name_this_thread("skerry-accept");
    while (!stopping_) {
      try {
        run();
      } catch (const std::bad_alloc&) {
        std::this_thread::sleep_for(100ms);
      }
    }
  });
}

void Connections::stop() {
  stopping_ = true;
  wakeup_.raise();
  if (thread_.joinable()) thread_.join();
}

void Connections::run() {
  std::vector<pollfd> watched;
  while (!stopping_) {
    watched = {{.fd = wakeup_.descriptor(), .events = POLLIN}, {.fd = listener_.get(), .events = POLLIN}};
    std::unique_lock lock(mutex_);
    Clock::time_point due = cut_late_ones();
    for (const Lingering& one : lingering_) {
      watched.push_back({.fd = one.socket.get(), .events = POLLIN});
      due = std::min(due, one.deadline);
    }
    lock.unlock();

    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(std::max(due - Clock::now(), {}));
    poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
    if (watched[0].revents != 0) wakeup_.clear();
    if (watched[1].revents != 0) accept_one();

    lock.lock();
    for (std::size_t i = 2; i < watched.size(); ++i)
      if (watched[i].revents != 0 && !discard_input(watched[i].fd)) lingering_[i - 2].deadline = {};
    std::erase_if(lingering_, [now = Clock::now()](const Lingering& one) { return one.deadline <= now; });
  }
}

/// A client that has hung up frees its place at once, though its thread takes a moment to notice. Those threads are
/// bounded too, since a client may close only its own side and still wait for an answer.
bool Connections::is_full() const {
  if (connections_.size() < limit_) return false;
  if (connections_.size() >= 2 * limit_) return true;
  std::vector<pollfd> sockets;
  sockets.reserve(connections_.size());
  for (const auto& [socket, connection] : connections_) sockets.push_back({.fd = socket, .events = POLLRDHUP});
  const int hung_up = std::max(poll(sockets.data(), sockets.size(), 0), 0);
  return connections_.size() - hung_up >= limit_;
}

void Connections::accept_one() {
  Address client;
  Descriptor socket(accept4(listener_.get(), client.get(), &client.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (socket.get() < 0) {
    // Without a free descriptor, the listener stays ready.
    if (errno != EAGAIN && errno != ECONNABORTED) std::this_thread::sleep_for(50ms);
    return;
  }
  std::unique_lock lock(mutex_);
  if (is_full()) {
    const std::string message =
        fmt::format("the server has its {} connections; try again, or raise that limit", limit_);
    refuse_now(socket.get(), Refusal(503, message, Guard::connections, {{"Retry-After", "1"}}));
    linger(std::move(socket));
    return;
  }
  const int number = socket.release();
  connections_[number] = {.deadline = Clock::now() + idle_};
  lock.unlock();
  set_options(number);
  if (taker_(number, client)) return;
  lock.lock();
  connections_.erase(number);
}

void Connections::linger(Descriptor socket) {
  if (socket.get() < 0 || lingering_.size() >= most_lingering) return;
  shutdown(socket.get(), SHUT_WR);
  lingering_.push_back({std::move(socket), Clock::now() + linger_time});
  wakeup_.raise();
}

Connections::Clock::time_point Connections::cut_late_ones() {
  const Clock::time_point now = Clock::now();
  std::erase_if(connections_, [&](const auto& one) { return !one.second.is_open && one.second.deadline <= now; });
  // No deadline that is set from now on can be sooner.
  Clock::time_point next = now + idle_;
  for (auto& [socket, connection] : connections_) {
    if (connection.deadline <= now) {
      traffic_.count(Guard::idle);
      shutdown(socket, SHUT_RDWR);
      connection.deadline = Clock::time_point::max();
    }
    next = std::min(next, connection.deadline);
  }
  return next;
}

void Connections::opened(int socket) {
  const std::scoped_lock lock(mutex_);
  connections_[socket] = {.deadline = Clock::now() + idle_, .is_open = true};
  ++traffic_.connections;
}

void Connections::closing(int socket) {
  const std::scoped_lock lock(mutex_);
  traffic_.connections -= connections_.erase(socket);
  if (discard_input(socket)) linger(Descriptor(fcntl(socket, F_DUPFD_CLOEXEC, 0)));
}

void Connections::set_deadline(int socket, Clock::time_point deadline) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = connections_.find(socket); found != connections_.end()) found->second.deadline = deadline;
}

void Connections::wait_for_client(int socket) { set_deadline(socket, Clock::now() + idle_); }
void Connections::work_for_client(int socket) { set_deadline(socket, Clock::time_point::max()); }

void Connections::received(int socket, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(socket);
  if (found == connections_.end()) return;
  const Clock::duration earned = time_for_byte * static_cast<std::int64_t>(bytes);
  Clock::time_point& deadline = found->second.deadline;
  deadline = std::min(deadline, Clock::now() + idle_ - earned) + earned;
}

void Connections::refuse_now(int socket, const Refusal& refusal) {
  traffic_.count(refusal.guard);
  const Response response = response_to(refusal);
  std::string text =
      fmt::format("HTTP/1.1 {} Refused\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n",
                  response.status, response.type, response.body.size());
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n" + response.body;
  send(socket, text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}
