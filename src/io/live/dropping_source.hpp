#pragma once

#include "skerry/io.hpp"

namespace skerry::io {

/// A source that may lose frames after the last one that it gives, which no `Frame::undecodable` can then report.
class DroppingSource : public Source {
 public:
  /// Their number, once it has ended or been cancelled.
  virtual std::int64_t dropped_at_end() const = 0;
};

inline std::int64_t dropped_at_end(const Source& source) {
  const auto* dropping = dynamic_cast<const DroppingSource*>(&source);
  return dropping != nullptr ? dropping->dropped_at_end() : 0;
}

}
