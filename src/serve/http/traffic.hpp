#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "serve/http/message.hpp"

namespace skerry::serve::http {

/// What the metrics tell of the server itself.
struct Traffic {
  /// In the order of `Guard`.
  static constexpr std::array guards{"",     "token",  "host",   "site",        "read_only",
                                     "body", "pixels", "memory", "connections", "idle"};

  void count(Guard guard) { ++refusals[static_cast<std::size_t>(guard)]; }

  std::atomic<std::int64_t> connections = 0;
  std::atomic<std::int64_t> requests = 0;
  std::array<std::atomic<std::int64_t>, guards.size()> refusals{};
};

}
