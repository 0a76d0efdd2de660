#include "serve/http/socket.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <cstring>
#include <memory>

#include "core/fail.hpp"

namespace skerry::serve::http {
namespace {

std::string without_brackets(const std::string& host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

const sockaddr_in& as_v4(const Address& address) { return reinterpret_cast<const sockaddr_in&>(address.storage); }
const sockaddr_in6& as_v6(const Address& address) { return reinterpret_cast<const sockaddr_in6&>(address.storage); }

bool is_loopback(const in_addr& address) { return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET; }
bool is_loopback(const in6_addr& address) { return IN6_IS_ADDR_LOOPBACK(&address); }

}

Address Address::of(const std::string& host, int port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(without_brackets(host).c_str(), std::to_string(port).c_str(), &hints, &first))
    refuse("cannot listen on the host '{}': {}; give an address of this machine, such as 127.0.0.1", host,
           gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> all(first, freeaddrinfo);
  const addrinfo* chosen = first;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = first;
  Address address{.size = chosen->ai_addrlen};
  std::memcpy(&address.storage, chosen->ai_addr, address.size);
  return address;
}

bool Address::is_loopback() const {
  return storage.ss_family == AF_INET ? http::is_loopback(as_v4(*this).sin_addr)
                                      : http::is_loopback(as_v6(*this).sin6_addr);
}

bool is_loopback_literal(const std::string& host) {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) return is_loopback(v4);
  in6_addr v6{};
  return inet_pton(AF_INET6, without_brackets(host).c_str(), &v6) == 1 && is_loopback(v6);
}

Descriptor listen_at(const std::string& host, int port, const Address& address) {
  Descriptor listener(socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  // Or else the port is taken for a minute after a restart.
  const int reuse = 1;
  if (listener.get() < 0 || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof(reuse)) != 0 ||
      bind(listener.get(), address.get(), address.size) != 0 || listen(listener.get(), SOMAXCONN) != 0) {
    const int error = errno;
    fail("cannot listen on {}, port {}: {}; choose another {}", host, port, std::strerror(error),
         error == EADDRINUSE || error == EACCES ? "port" : "host");
  }
  return listener;
}

int port_of(const Descriptor& socket) {
  Address address;
  invariant(getsockname(socket.get(), address.get(), &address.size) == 0);
  return ntohs(address.storage.ss_family == AF_INET ? as_v4(address).sin_port : as_v6(address).sin6_port);
}

}
