// Joins the service to HTTP.
#include "skerry/server.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "job/waiting.hpp"
#include "serve/http/daemon.hpp"
#include "serve/http/routes.hpp"

namespace skerry {
namespace {

using namespace std::chrono_literals;
namespace http = serve::http;

/// How long clients have to take the rest, once the job has ended.
constexpr auto farewell = 2s;

void check(const ServerOptions& options) {
  if (options.port < 0 || options.port > 65535)
    refuse("there is no port {}; give one up to 65535, or 0 for any that is free", options.port);
  if (options.max_body < 1 || options.max_body > std::int64_t{1} << 40) refuse("max_body must be from 1 byte to 1 TiB");
  if (options.max_pixels < 1) refuse("max_pixels must be 1 or more");
  if (options.max_connections < 1) refuse("max_connections must be 1 or more");
  if (!(options.idle_timeout >= 0.001 && options.idle_timeout <= 1e6))
    refuse("idle_timeout must be from 0.001 to 1000000 seconds");
  const std::string& token = options.token;
  if (token.starts_with(' ') || token.ends_with(' ') ||
      std::ranges::any_of(token, [](unsigned char c) { return c < ' '; }))
    refuse("no header can carry the token; remove its line breaks, and the spaces at its ends");
}

http::Descriptor listener_for(const ServerOptions& options) {
  check(options);
  const http::Address address = http::Address::of(options.host, options.port);
  if (options.token.empty() && !address.is_loopback())
    refuse("other machines could reach the host '{}', so it needs a token; set SKERRY_TOKEN, or listen on 127.0.0.1",
           options.host);
  return http::listen_at(options.host, options.port, address);
}

}

class Server::Impl {
 public:
  Impl(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions job, const ServerOptions& options,
       http::Descriptor listener)
      : port(http::port_of(listener)),
        access_(options, port),
        daemon_(std::in_place, std::move(listener), options, traffic_),
        service_(pipeline, std::move(feeds), std::move(job), options) {
    daemon_->start(http::make_router(service_, access_, traffic_));
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    service_.job().stop();
    try {
      wait(Job::forever);
    } catch (...) {  // NOLINT(bugprone-empty-catch): only `wait` tells that the job failed.
    }
    // Its threads use the service.
    daemon_.reset();
  }

  serve::Service& service() { return service_; }

  bool wait(std::chrono::nanoseconds patience) {
    const Clock::time_point deadline = job::deadline_after(patience);
    if (!service_.job().wait(patience)) return false;
    std::call_once(ended_, [&] {
      service_.lines().end();
      cut_at_ = Clock::now() + farewell;
    });
    return daemon_->wait_until_quiet(std::min(deadline, cut_at_)) || cut_at_ <= deadline;
  }

  const int port;

 private:
  http::Traffic traffic_;
  http::Access access_;
  /// It comes first, so that no job starts where HTTP cannot.
  std::optional<http::Daemon> daemon_;
  serve::Service service_;
  std::once_flag ended_;
  Clock::time_point cut_at_;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): it takes its options as `Job` does.
Server::Server(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions job, ServerOptions options)
    : impl_(std::make_unique<Impl>(pipeline, std::move(feeds), std::move(job), options, listener_for(options))) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

int Server::port() const { return impl_->port; }
void Server::reload(const std::function<Reload()>& load) { impl_->service().reload(load); }
void Server::stop() { impl_->service().job().stop(); }
bool Server::wait(std::chrono::nanoseconds patience) { return impl_->wait(patience); }
JobStats Server::stats() const { return impl_->service().job().stats(); }

}
