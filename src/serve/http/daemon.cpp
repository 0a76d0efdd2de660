#include "serve/http/daemon.hpp"

#include <microhttpd.h>
#include <poll.h>

#include <condition_variable>
#include <cstring>

#include "core/shared_library.hpp"
#include "serve/http/body.hpp"
#include "serve/http/connections.hpp"

#define LIBMHD(name) SKERRY_FUNCTION_IN(libmicrohttpd(), name)

namespace skerry::serve::http {
namespace {

constexpr std::size_t block_bytes = 64 << 10;
/// It holds a request's headers, and the buffers for reading and writing.
constexpr std::size_t connection_bytes = 128 << 10;

const SharedLibrary& libmicrohttpd() {
  static const SharedLibrary library(SKERRY_LIBMICROHTTPD, "install libmicrohttpd");
  return library;
}

int socket_of(MHD_Connection* connection) {
  return LIBMHD(MHD_get_connection_info)(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Request::Values values_of(MHD_Connection* connection, MHD_ValueKind kind) {
  const auto add = [](void* values, MHD_ValueKind kind, const char* key, const char* value) noexcept {
    try {
      const bool is_header = kind == MHD_HEADER_KIND;
      const std::string text = value == nullptr ? "" : value;
      const auto [entry, is_new] =
          static_cast<Request::Values*>(values)->emplace(is_header ? lower_case(key) : key, text);
      // A repeated header is a list, so a second Host or Origin does not hide behind the first.
      if (is_header && !is_new) entry->second += ", " + text;
      return MHD_YES;
    } catch (const std::bad_alloc&) {
      return MHD_NO;
    }
  };
  Request::Values values;
  // A guard must not judge a request by only some of its headers.
  if (LIBMHD(MHD_get_connection_values)(connection, kind, +add, &values) !=
      LIBMHD(MHD_get_connection_values)(connection, kind, nullptr, nullptr))
    throw std::bad_alloc();
  return values;
}

/// The exception that is being handled.
Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const std::bad_alloc&) {
    return {503, "the server is out of memory; try again", Guard::memory};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

/// A response on its way out.
struct Outgoing {
  /// Returns the number of bytes, or one of the library's codes for an end.
  ssize_t read(char* buffer, std::size_t size) {
    while (sent == response.body.size()) {
      connections.work_for_client(socket);
      pollfd client{.fd = socket, .events = POLLRDHUP};
      if (poll(&client, 1, 0) > 0) return MHD_CONTENT_READER_END_WITH_ERROR;
      std::optional<std::string> piece = response.more ? response.more() : std::nullopt;
      connections.wait_for_client(socket);
      if (!piece) return MHD_CONTENT_READER_END_OF_STREAM;
      response.body = std::move(*piece);
      sent = 0;
    }
    connections.wait_for_client(socket);
    const std::size_t count = response.body.copy(buffer, size, sent);
    sent += count;
    return static_cast<ssize_t>(count);
  }

  Connections& connections;
  int socket;
  Response response;
  std::size_t sent = 0;
};

/// One request, from its headers to the end of its response.
struct Exchange {
  explicit Exchange(BodyLimits& limits) : body(limits) {}

  Action action;
  Body body;
  bool is_head = false;
};

}

class Daemon::Impl {
 public:
  Impl(Descriptor listener, const ServerOptions& options, Traffic& traffic)
      : traffic_(traffic), limits_(options.max_body), connections_(std::move(listener), options, traffic) {
    // A name's slashes must be told from the path's, so the routes decode it.
    const auto keep_escapes = [](void*, MHD_Connection*, char* text) { return std::strlen(text); };
    daemon_ = LIBMHD(MHD_start_daemon)(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC, 0,
        nullptr, nullptr, &on_request, this,                                    //
        MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this,                     //
        MHD_OPTION_NOTIFY_COMPLETED, &on_completed, this,                       //
        MHD_OPTION_UNESCAPE_CALLBACK, +keep_escapes, nullptr,                   //
        MHD_OPTION_CONNECTION_LIMIT, std::numeric_limits<unsigned int>::max(),  //
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_bytes, MHD_OPTION_END);
    if (daemon_ == nullptr) fail("cannot start the server: {}", std::strerror(errno));
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    connections_.stop();
    LIBMHD(MHD_stop_daemon)(daemon_);
  }

  void start(Router router) {
    router_ = std::move(router);
    connections_.start([this](int socket, const Address& client) {
      return LIBMHD(MHD_add_connection)(daemon_, socket, client.get(), client.size) == MHD_YES;
    });
  }

  bool wait_until_quiet(std::chrono::steady_clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    return completed_.wait_until(lock, deadline, [&] { return exchanges_ == 0; });
  }

 private:
  static void on_connection(void* self, MHD_Connection* connection, void**, MHD_ConnectionNotificationCode code) try {
    Connections& connections = static_cast<Impl*>(self)->connections_;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
      connections.opened(socket_of(connection));
    else
      connections.closing(socket_of(connection));
  } catch (const std::bad_alloc&) {
    shutdown(socket_of(connection), SHUT_RDWR);
  }

  /// It is called for the headers, for each piece of the body, and at the request's end.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char*, const char* piece, std::size_t* size, void** state) try {
    Impl& impl = *static_cast<Impl*>(self);
    if (*state == nullptr) return impl.begin(connection, method, path, *state);
    Exchange& exchange = *static_cast<Exchange*>(*state);
    if (*size > 0) return impl.receive(connection, exchange, {piece, std::exchange(*size, 0)});
    return impl.answer(connection, exchange);
  } catch (...) {
    return MHD_NO;
  }

  static void on_completed(void* self, MHD_Connection* connection, void** state, MHD_RequestTerminationCode) {
    Impl& impl = *static_cast<Impl*>(self);
    if (*state == nullptr) return;
    delete static_cast<Exchange*>(std::exchange(*state, nullptr));
    impl.connections_.wait_for_client(socket_of(connection));
    const std::scoped_lock lock(impl.mutex_);
    --impl.exchanges_;
    impl.completed_.notify_all();
  }

  MHD_Result begin(MHD_Connection* connection, const char* method, const char* path, void*& state) {
    const Request request{.method = method,
                          .path = path,
                          .headers = values_of(connection, MHD_HEADER_KIND),
                          .parameters = values_of(connection, MHD_GET_ARGUMENT_KIND),
                          .cookies = values_of(connection, MHD_COOKIE_KIND)};
    Exchange& exchange = *new Exchange(limits_);
    state = &exchange;
    exchange.is_head = request.method == "HEAD";
    {
      const std::scoped_lock lock(mutex_);
      ++exchanges_;
    }
    ++traffic_.requests;
    connections_.wait_for_client(socket_of(connection));
    const std::uint64_t length = std::strtoull(request.header("content-length").c_str(), nullptr, 10);
    const bool has_body = length > 0 || request.headers.contains("transfer-encoding");
    try {
      exchange.action = router_(request);
      // Some routes are open to all, and nobody may fill the memory for bodies through them.
      if (has_body && (request.method == "GET" || request.method == "HEAD"))
        throw Refusal(400, "this request takes no body; leave it out");
      exchange.body.expect(length);
    } catch (...) {
      exchange.action = [refusal = current_refusal()](const std::string&) -> Response { throw Refusal(refusal); };
      // An answer before the request's end closes the connection.
      if (has_body) return answer(connection, exchange);
    }
    return MHD_YES;
  }

  MHD_Result receive(MHD_Connection* connection, Exchange& exchange, std::string_view piece) {
    try {
      exchange.body.append(piece);
    } catch (...) {
      connections_.refuse_now(socket_of(connection), current_refusal());
      return MHD_NO;
    }
    connections_.received(socket_of(connection), piece.size());
    return MHD_YES;
  }

  MHD_Result answer(MHD_Connection* connection, Exchange& exchange) {
    auto outgoing = std::make_unique<Outgoing>(connections_, socket_of(connection));
    connections_.work_for_client(outgoing->socket);
    try {
      outgoing->response = exchange.action(exchange.body.take());
    } catch (...) {
      const Refusal refusal = current_refusal();
      traffic_.count(refusal.guard);
      outgoing->response = response_to(refusal);
    }
    if (exchange.is_head && outgoing->response.more) {
      // The library would send a stream's closing chunk, which the client takes for the start of its next response.
      outgoing->response.more = {};
      outgoing->response.body.clear();
    }
    connections_.wait_for_client(outgoing->socket);
    return send(connection, std::move(outgoing));
  }

  static MHD_Result send(MHD_Connection* connection, std::unique_ptr<Outgoing> outgoing) {
    const auto read = [](void* self, std::uint64_t, char* buffer, std::size_t size) noexcept {
      try {
        return static_cast<Outgoing*>(self)->read(buffer, size);
      } catch (...) {
        return MHD_CONTENT_READER_END_WITH_ERROR;
      }
    };
    const auto destroy = [](void* self) { delete static_cast<Outgoing*>(self); };
    const Response& response = outgoing->response;
    const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> made(
        LIBMHD(MHD_create_response_from_callback)(response.more ? MHD_SIZE_UNKNOWN : response.body.size(), block_bytes,
                                                  +read, outgoing.get(), +destroy),
        LIBMHD(MHD_destroy_response));
    if (!made) return MHD_NO;
    std::ignore = outgoing.release();
    const auto add = [&](const std::string& name, const std::string& value) {
      return LIBMHD(MHD_add_response_header)(made.get(), name.c_str(), value.c_str()) == MHD_YES;
    };
    if (!response.type.empty() && !add("Content-Type", response.type)) return MHD_NO;
    for (const Headers* headers : {&response.headers, &common_headers()})
      for (const auto& [name, value] : *headers)
        if (!add(name, value)) return MHD_NO;
    return LIBMHD(MHD_queue_response)(connection, response.status, made.get());
  }

  Traffic& traffic_;
  BodyLimits limits_;
  Connections connections_;
  Router router_;
  MHD_Daemon* daemon_ = nullptr;

  std::mutex mutex_;
  std::condition_variable completed_;
  int exchanges_ = 0;
};

Daemon::Daemon(Descriptor listener, const ServerOptions& options, Traffic& traffic)
    : impl_(std::make_unique<Impl>(std::move(listener), options, traffic)) {}
Daemon::~Daemon() = default;

void Daemon::start(Router router) { impl_->start(std::move(router)); }
bool Daemon::wait_until_quiet(std::chrono::steady_clock::time_point deadline) {
  return impl_->wait_until_quiet(deadline);
}

}
