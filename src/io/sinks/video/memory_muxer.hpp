#pragma once

#include <vector>

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

/// One of FFmpeg's muxers, writing into memory, so that its owner decides where in a file the bytes go.
class MemoryMuxer {
 public:
  /// Bytes that replace earlier ones.
  struct Patch {
    std::int64_t offset = 0;
    std::string bytes;
  };

  /// By FFmpeg's name for it.
  explicit MemoryMuxer(const char* format);
  MemoryMuxer(const MemoryMuxer&) = delete;
  MemoryMuxer& operator=(const MemoryMuxer&) = delete;
  ~MemoryMuxer() = default;

  AVStream& add_track(AVRational time_base);
  AVStream& track(int index) const { return *context_->streams[index]; }
  int track_count() const { return static_cast<int>(context_->nb_streams); }
  /// `options` are the format's own. It may change the tracks' time bases.
  void start(const std::map<std::string, std::string>& options);
  /// At once. Null ends a cluster, or with MP4's flag `frag_custom` a fragment.
  void write(AVPacket* packet);
  /// In the order of time among the tracks. It takes the packet's data.
  void write_interleaved(AVPacket& packet);
  void finish();

  /// The bytes since the last call.
  std::string take();
  /// What the muxer has changed in the bytes that were taken.
  const std::vector<Patch>& patches() const { return patches_; }
  /// Has the muxer believe that its next byte lies at this offset in the file. It comes after `take`.
  void move_to(std::int64_t offset);

 private:
  int on_write(std::string_view bytes) noexcept;

  std::string bytes_;
  std::vector<Patch> patches_;
  /// The offsets in the file of `bytes_` and of the next write.
  std::int64_t base_ = 0;
  std::int64_t position_ = 0;
  ByteStreamPtr stream_;
  std::unique_ptr<AVFormatContext, void (*)(AVFormatContext*)> context_{nullptr, avformat_free_context};
};

}
