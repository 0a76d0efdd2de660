#pragma once

#include <memory>
#include <string>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/ffmpeg/interrupt.hpp"

namespace skerry::io {

/// Hands FFmpeg the bytes of a file, a pipe or "-". FFmpeg never opens the path itself, so cannot take it for a
/// protocol or a pattern, and a pipe that stays silent can be interrupted.
class FileReader {
 public:
  FileReader(const std::string& path, std::shared_ptr<const Interrupt> interrupt);
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;
  ~FileReader();

  AVIOContext* stream() const { return stream_.get(); }
  bool regular() const { return regular_; }
  /// Of a regular file.
  std::int64_t size() const { return size_; }
  /// Enough of a regular file to hold its header. Of a pipe, nothing.
  std::string first_bytes() const;
  /// Up to `count` bytes of a regular file. It does not move FFmpeg's position.
  std::string bytes_at(std::int64_t offset, std::int64_t count) const;

 private:
  int read(std::uint8_t* buffer, int size) const;
  std::int64_t seek(std::int64_t offset, int whence) const;

  std::shared_ptr<const Interrupt> interrupt_;
  int descriptor_;
  bool regular_ = false;
  std::int64_t size_ = 0;
  ByteStreamPtr stream_;
};

}
