#pragma once

#include <vector>

#include "io/sinks/video/muxer.hpp"

namespace skerry::io {

/// For a file, `main_` makes the final index; for a pipe, everything.
class Mp4Muxer : public Muxer {
 public:
  explicit Mp4Muxer(const std::string& path) : Muxer(path, "mp4") {}

  void start() override;
  void finish() override;

 private:
  void write_packet(AVPacket& packet) override;
  bool is_fragment_due(const AVPacket& next) const;
  void write_fragment(const AVPacket* next);
  void write_sound();

  MemoryMuxer fragments_{"mp4"};

  /// Not written yet, in the units of `main_`.
  std::vector<PacketPtr> video_;
  std::vector<PacketPtr> sound_;
  std::int64_t held_bytes_ = 0;
  double held_since_ = 0;
  /// The offset in the file of the placeholder for the final `mdat` header.
  std::int64_t placeholder_ = 0;
};

}
