// Who may do what; see docs/serving.md.
#pragma once

#include <deque>
#include <mutex>

#include "serve/http/message.hpp"
#include "skerry/server.hpp"

namespace skerry::serve::http {

/// The checks throw a `Refusal`. Any thread may use it.
class Access {
 public:
  Access(const ServerOptions& options, int port);

  bool has_token() const { return !token_.empty(); }

  /// For what holds no data: health and the page's files.
  void check_open(const Request& request) const;
  /// For all else.
  void check(const Request& request) const;

  /// Each returns the value of a Set-Cookie header. Only the token opens a session, and no cookie.
  std::string open_session(const Request& request);
  std::string close_session(const Request& request);

 private:
  void check_host(const Request& request) const;
  bool bears_token(const Request& request) const;
  bool has_session(const Request& request) const;
  std::string cookie(const Request& request, const std::string& value) const;

  std::string token_;
  std::string host_;
  std::string cookie_name_;
  mutable std::mutex mutex_;
  /// The oldest first.
  std::deque<std::string> sessions_;
};

}
