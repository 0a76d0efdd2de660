#pragma once

#include <memory>
#include <optional>

#include "skerry/io.hpp"

namespace skerry {

/// Keeps up with a live source on a thread of its own, so that its frames can be paired by time with another's.
class PairedSource {
 public:
  PairedSource(std::shared_ptr<Source> source, Frame first);
  PairedSource(const PairedSource&) = delete;
  PairedSource& operator=(const PairedSource&) = delete;
  ~PairedSource();

  /// The frame nearest in time to `leading`, or one with an error if none is near. Nothing once the source has ended.
  std::optional<Frame> nearest(const Frame& leading);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}
