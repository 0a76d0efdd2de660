#pragma once

#include <optional>
#include <string>

#include "io/damage/framing.hpp"

namespace skerry::io {

/// Follows a container's chain of units up to its first break. It is given the bytes piece by piece, so serves a pipe.
class FramingWalk {
 public:
  struct Break {
    enum class Kind : std::uint8_t {
      cut,
      /// Zeros, or a unit that is certainly damaged.
      broken,
      /// Other bytes that are no unit, where the file cannot end.
      junk,
      /// The same where it can end. They are harmless unless frames follow.
      trailer,
      /// Zeros where it can end. They may be padding.
      zeros,
    };

    Kind kind;
    std::int64_t position;
  };

  explicit FramingWalk(std::unique_ptr<ContainerFraming> framing) : framing_(std::move(framing)) {}

  /// The first byte that it still needs, and how many from there make a useful piece.
  std::int64_t wanted_offset() const { return position_ + std::ssize(pending_); }
  std::int64_t wanted_count() const;
  /// `offset` must not be beyond `wanted_offset`.
  void add(std::int64_t offset, std::string_view bytes);
  /// There are no more bytes, and the file has this size.
  void finish(std::int64_t size);

  /// The start of the first unit that it has not read.
  std::int64_t position() const { return position_; }
  bool stopped() const { return stopped_; }
  /// Whether it has seen all that the file promised.
  bool is_complete() const { return framing_->is_complete(position_); }
  std::int64_t packets() const { return framing_->packets(); }
  const std::optional<Break>& first_break() const { return break_; }

 private:
  void walk(std::size_t least_bytes);
  Break::Kind kind_of_junk(std::string_view bytes) const;

  std::unique_ptr<ContainerFraming> framing_;
  std::int64_t position_ = 0;
  /// The bytes from `position_` on that have come.
  std::string pending_;
  bool stopped_ = false;
  std::optional<Break> break_;
};

}
