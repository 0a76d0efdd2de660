#pragma once

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

/// FFmpeg's MP4 muxer, writing into memory, so that its owner decides where in a file the bytes go.
class MemoryMuxer {
 public:
  MemoryMuxer();
  MemoryMuxer(const MemoryMuxer&) = delete;
  MemoryMuxer& operator=(const MemoryMuxer&) = delete;
  ~MemoryMuxer() = default;

  AVStream& add_track(AVRational time_base);
  AVStream& track(int index) const { return *context_->streams[index]; }
  /// `flags` are FFmpeg's `movflags`. It may change the tracks' time bases.
  void start(const std::string& flags);
  /// At once. With the flag `frag_custom`, null ends a fragment.
  void write(AVPacket* packet);
  /// In the order of time among the tracks. It takes the packet's data.
  void write_interleaved(AVPacket& packet);
  void finish();

  /// The bytes since the last call. What the muxer later changes in them is lost.
  std::string take();
  /// Has the muxer believe that its next byte lies at this offset in the file. It comes after `take`.
  void move_to(std::int64_t offset);

 private:
  int on_write(std::string_view bytes) noexcept;

  std::string bytes_;
  /// The offsets in the file of `bytes_` and of the next write.
  std::int64_t base_ = 0;
  std::int64_t position_ = 0;
  ByteStreamPtr stream_;
  std::unique_ptr<AVFormatContext, void (*)(AVFormatContext*)> context_{nullptr, avformat_free_context};
};

}
