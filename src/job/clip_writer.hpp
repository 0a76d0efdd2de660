#pragma once

#include <future>

#include "io/clips/packet_ring.hpp"
#include "job/context.hpp"

namespace skerry::job {

/// "the clips of 'EVENTS'", for messages.
std::string clips_of(const ClipSpec& spec);

/// Writes the clips of one ring, on a thread of its own, so that a feed never waits for the disk.
class ClipWriter {
 public:
  ClipWriter(Context& context, const ClipSpec& spec, std::shared_ptr<io::PacketRing> ring);
  ClipWriter(const ClipWriter&) = delete;
  ClipWriter& operator=(const ClipWriter&) = delete;
  /// It leaves its thread behind if that is still writing.
  ~ClipWriter();

  /// Closes the ring, and waits for the last clip. Once `stopping` is set, it gives up on a disk that is blocked.
  void finish(const FrameInfo& frame, const std::atomic<bool>& stopping);

 private:
  struct Work;
  std::shared_ptr<Work> work_;
  std::future<void> done_;
  std::thread thread_;
};

}
