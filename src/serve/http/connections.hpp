// What libmicrohttpd leaves undone round its connections. Over its own limit it keeps clients waiting without a word,
// its timeout starts again with each byte, and it closes a socket with unread input, which resets the connection before
// the client has read why.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "platform/wakeup.hpp"
#include "serve/http/socket.hpp"
#include "serve/http/traffic.hpp"
#include "skerry/server.hpp"

namespace skerry::serve::http {

/// One thread accepts connections up to the limit, and cuts those that keep the server waiting. Each is known by its
/// socket. Any thread may call the members that take one.
class Connections {
 public:
  /// Takes over a socket, also where it fails.
  using Taker = std::function<bool(int socket, const Address& client)>;

  Connections(Descriptor listener, const ServerOptions& options, Traffic& traffic);
  ~Connections() { stop(); }

  void start(Taker taker);
  void stop();

  /// The taker calls these before it uses a socket, and before it closes it.
  void opened(int socket);
  void closing(int socket);

  /// It is the client's turn, for the idle time.
  void wait_for_client(int socket);
  /// Gives the client more time, in proportion to the bytes of its body that came.
  void received(int socket, std::size_t bytes);
  /// It is the server's turn, for as long as it takes.
  void work_for_client(int socket);

  /// Answers where the library cannot: before a request, or in the middle of a body. Close the connection next.
  void refuse_now(int socket, const Refusal& refusal);

 private:
  using Clock = std::chrono::steady_clock;
  struct Connection {
    Clock::time_point deadline;
    /// Whether the socket's number is sure to be this connection's.
    bool is_open = false;
  };
  /// A finished connection, whose input is thrown away until the client closes it too.
  struct Lingering {
    Descriptor socket;
    Clock::time_point deadline;
  };

  void run();
  bool is_full() const;
  void accept_one();
  void linger(Descriptor socket);
  /// Returns when the next one is due.
  Clock::time_point cut_late_ones();
  void set_deadline(int socket, Clock::time_point deadline);

  Descriptor listener_;
  Wakeup wakeup_;
  std::size_t limit_;
  Clock::duration idle_;
  Traffic& traffic_;
  Taker taker_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;

  std::mutex mutex_;
  std::map<int, Connection> connections_;
  /// Only the thread removes any.
  std::vector<Lingering> lingering_;
};

}
