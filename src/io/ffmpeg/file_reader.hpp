#pragma once

#include <memory>
#include <string>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/ffmpeg/file_bytes.hpp"
#include "io/ffmpeg/interrupt.hpp"

namespace skerry::io {

/// Hands FFmpeg the bytes of a file, a pipe or "-". FFmpeg never opens the path itself, so cannot take it for a
/// protocol or a pattern, and a pipe that stays silent can be interrupted.
class FileReader : public FileBytes {
 public:
  FileReader(const std::string& path, std::shared_ptr<const Interrupt> interrupt);
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;
  ~FileReader() override;

  AVIOContext* stream() const { return stream_.get(); }
  bool regular() const override { return regular_; }
  std::int64_t size() const override;
  std::int64_t size_without_zeros() const override;
  std::string bytes_at(std::int64_t offset, std::int64_t count) const override;

 private:
  int read(std::uint8_t* buffer, int size) override;
  std::int64_t seek(std::int64_t offset, int whence) const;

  std::shared_ptr<const Interrupt> interrupt_;
  int descriptor_;
  bool regular_ = false;
  ByteStreamPtr stream_;
};

}
