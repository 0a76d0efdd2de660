#pragma once

#include "io/clips/packet_ring.hpp"
#include "io/sinks/video/joinable_encoder.hpp"

namespace skerry::io {

/// Encodes an output's pictures into rings, which then hold the seconds before an event in little memory. It never sees
/// the source's frames.
class ClipEncoder {
 public:
  ClipEncoder(std::vector<std::shared_ptr<PacketRing>> rings, SaveOptions options);

  void write(const Data& data, const FrameTags* tags, double position);
  /// Has it give the packets that it holds back.
  void finish();

 private:
  void open(const Image& first, const FrameTags* tags);
  void pass_on();

  std::vector<std::shared_ptr<PacketRing>> rings_;
  SaveOptions options_;
  std::optional<JoinableEncoder> encoder_;
  std::shared_ptr<const CodedTrack> track_;
};

}
