#include "serve/http/body.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "serve/http/message.hpp"

namespace skerry::serve::http {

BodyLimits::BodyLimits(std::int64_t each) : each(each), together(std::max<std::int64_t>(8 * each, 64 << 20)) {}

void Body::check(std::uint64_t size) const {
  if (size <= static_cast<std::uint64_t>(limits_.each)) return;
  throw Refusal(413, fmt::format("the body has over {} bytes; send a smaller one, or raise that limit", limits_.each),
                Guard::body);
}

void Body::expect(std::uint64_t size) {
  check(size);
  bytes_.reserve(size);
}

void Body::append(std::string_view piece) {
  check(bytes_.size() + piece.size());
  counted_ += std::ssize(piece);
  const std::int64_t in_use = limits_.in_use += std::ssize(piece);
  if (in_use > limits_.together)
    throw Refusal(503, "the server holds too many bodies of other requests; try again", Guard::memory,
                  {{"Retry-After", "1"}});
  bytes_ += piece;
}

}
