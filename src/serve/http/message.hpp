// Requests and responses, free of the HTTP library.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "io/paths.hpp"
#include "io/sources/url.hpp"

namespace skerry::serve::http {

/// All of a request but its body.
struct Request {
  using Values = std::map<std::string, std::string>;

  /// Each is empty if there is none. A header's name is in lower case.
  std::string header(const std::string& name) const;
  std::string parameter(const std::string& name) const;
  std::string cookie(const std::string& name) const;

  std::string method;
  /// Still percent-encoded, as are the parameters.
  std::string path;
  Values headers;
  Values parameters;
  Values cookies;
};

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Response {
  int status = 200;
  std::string type;
  std::string body;
  Headers headers;
  /// Gives what follows `body`, piece by piece, and nothing at the end. It returns within a moment, if need be with an
  /// empty piece, so that a client that has left is noticed.
  std::function<std::optional<std::string>()> more;
};

/// The guards and limits, by which refusals are counted.
enum class Guard : std::uint8_t { none, token, host, site, read_only, body, pixels, memory, connections, idle };

/// A request that is answered with an error.
struct Refusal : std::runtime_error {
  Refusal(int status, const std::string& message, Guard guard = Guard::none, Headers headers = {})
      : std::runtime_error(message), status(status), guard(guard), headers(std::move(headers)) {}

  int status;
  Guard guard;
  Headers headers;
};

/// Answers a request, once its body has come.
using Action = std::function<Response(std::string body)>;
/// Chooses the action from the headers, so that a request is refused before its body is read. Both throw `Refusal`s.
using Router = std::function<Action(const Request&)>;

Response response_to(const Refusal& refusal);
/// What every response tells a browser: to keep no copy, to run only our own files, and to show nothing to other sites.
const Headers& common_headers();

using io::lower_case;
using io::percent_decoded;

}
