#include "serve/http/access.hpp"

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fail.hpp"
#include "serve/http/socket.hpp"

namespace skerry::serve::http {
namespace {

constexpr std::size_t most_sessions = 256;

/// Its time depends on the length of `given` alone. `secret` is not empty.
bool equals_secret(std::string_view given, std::string_view secret) {
  volatile std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference = difference | static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

std::string random_secret() {
  std::array<unsigned char, 32> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) fail("cannot get random numbers: {}", std::strerror(errno));
  std::string text;
  for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

/// The "host:port" of a URL, or nothing for the origin "null".
std::optional<std::string> authority_of(const std::string& url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string::npos) return std::nullopt;
  const std::size_t start = scheme_end + 3;
  return lower_case(url.substr(start, url.find('/', start) - start));
}

std::string without_port(const std::string& authority) {
  const std::size_t colon = authority.find_last_not_of("0123456789");
  return colon != std::string::npos && authority[colon] == ':' ? authority.substr(0, colon) : authority;
}

/// A browser tells whose page makes a request, and a page cannot change that. Programs tell nothing.
void check_site(const Request& request) {
  const std::string site = request.header("sec-fetch-site");
  // Over plain HTTP to another machine, a browser sends no Sec-Fetch-Site, and for a picture no Origin either.
  std::string page = request.header("origin");
  if (page.empty() && site.empty()) page = request.header("referer");
  const bool is_own_site = site.empty() || site == "same-origin" || site == "none";
  if (is_own_site && (page.empty() || authority_of(page) == lower_case(request.header("host")))) return;
  throw Refusal(403,
                "the request comes from another site's page; use this server's own, and have any proxy pass the Host "
                "header on",
                Guard::site);
}

[[noreturn]] void ask_for_token() {
  throw Refusal(401, "this needs the server's token; send it as 'Authorization: Bearer TOKEN'", Guard::token,
                {{"WWW-Authenticate", "Bearer realm=\"skerry\""}});
}

}

// Browsers share cookies among the ports of a host.
Access::Access(const ServerOptions& options, int port)
    : token_(options.token), host_(lower_case(options.host)), cookie_name_(fmt::format("skerry_session_{}", port)) {}

void Access::check_open(const Request& request) const {
  if (has_token()) return;
  check_host(request);
  // Another site may link to the page.
  if (request.header("sec-fetch-mode") != "navigate") check_site(request);
}

void Access::check(const Request& request) const {
  if (has_token()) {
    if (bears_token(request)) return;
    if (!has_session(request)) ask_for_token();
    check_site(request);
    return;
  }
  check_host(request);
  check_site(request);
  if (request.method == "PUT" || request.method == "DELETE")
    throw Refusal(403, "a server without a token cannot be changed; start it with one, as SKERRY_TOKEN",
                  Guard::read_only);
}

/// A foreign name may have been pointed at this machine, which makes its pages count as ours: DNS rebinding.
void Access::check_host(const Request& request) const {
  const std::string host = without_port(lower_case(request.header("host")));
  if (!request.headers.contains("host") || host == "localhost" || host == host_ || is_loopback_literal(host)) return;
  throw Refusal(403, "a server without a token answers only to localhost; use that name, or start it with a token",
                Guard::host);
}

bool Access::bears_token(const Request& request) const {
  const std::string given = request.header("authorization");
  const std::string scheme = "bearer ";
  const std::size_t start = given.find_first_not_of(' ', scheme.size());
  return lower_case(given.substr(0, scheme.size())) == scheme && start != std::string::npos &&
         equals_secret(given.substr(start), token_);
}

bool Access::has_session(const Request& request) const {
  const std::string given = request.cookie(cookie_name_);
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(sessions_, [&](const std::string& session) { return equals_secret(given, session); });
}

std::string Access::cookie(const Request& request, const std::string& value) const {
  const bool has_tls = lower_case(request.header("x-forwarded-proto")).starts_with("https") ||
                       request.header("origin").starts_with("https://");
  return fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict{}", cookie_name_, value, has_tls ? "; Secure" : "");
}

std::string Access::open_session(const Request& request) {
  if (!has_token()) throw Refusal(400, "this server has no token, so it needs no session");
  if (!bears_token(request)) ask_for_token();
  const std::scoped_lock lock(mutex_);
  if (sessions_.size() == most_sessions) sessions_.pop_front();
  return cookie(request, sessions_.emplace_back(random_secret()));
}

std::string Access::close_session(const Request& request) {
  const std::string given = request.cookie(cookie_name_);
  const std::scoped_lock lock(mutex_);
  std::erase_if(sessions_, [&](const std::string& session) { return equals_secret(given, session); });
  return cookie(request, "") + "; Max-Age=0";
}

}
