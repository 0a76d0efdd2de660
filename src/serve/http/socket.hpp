// Addresses, and the socket that listens.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <string>
#include <utility>

namespace skerry::serve::http {

/// Owns a file descriptor, unless that is negative.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

struct Address {
  /// Of a name with several addresses, it takes the first of IPv4.
  static Address of(const std::string& host, int port);

  bool is_loopback() const;
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
};

/// Whether this is a loopback address in digits, with or without the brackets of IPv6. No name is looked up.
bool is_loopback_literal(const std::string& host);

/// It does not block.
Descriptor listen_at(const std::string& host, int port, const Address& address);
int port_of(const Descriptor& socket);

}
