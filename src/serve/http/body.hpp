#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace skerry::serve::http {

/// The bounds on one request's body, and on all of them together.
struct BodyLimits {
  explicit BodyLimits(std::int64_t each);

  std::int64_t each;
  std::int64_t together;
  std::atomic<std::int64_t> in_use = 0;
};

/// Collects a request's body. Bytes count from when they come until it is destroyed, so a client that only promises
/// them holds nothing. It throws a `Refusal` at either bound.
class Body {
 public:
  explicit Body(BodyLimits& limits) : limits_(limits) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body() { limits_.in_use -= counted_; }

  void expect(std::uint64_t size);
  void append(std::string_view piece);
  std::string take() { return std::move(bytes_); }

 private:
  void check(std::uint64_t size) const;

  BodyLimits& limits_;
  std::string bytes_;
  std::int64_t counted_ = 0;
};

}
