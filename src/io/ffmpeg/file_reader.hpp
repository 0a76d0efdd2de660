#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/ffmpeg/interrupt.hpp"

namespace skerry::io {

/// Hands FFmpeg the bytes of a file, a pipe or "-". FFmpeg never opens the path itself, so cannot take it for a
/// protocol or a pattern, and a pipe that stays silent can be interrupted.
class FileReader {
 public:
  using Watcher = std::function<void(std::int64_t offset, std::string_view bytes)>;

  FileReader(const std::string& path, std::shared_ptr<const Interrupt> interrupt);
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;
  ~FileReader();

  AVIOContext* stream() const { return stream_.get(); }
  bool regular() const { return regular_; }
  /// A file may still be growing. Of a pipe, it is what has been read so far.
  std::int64_t size() const;
  /// The same without the zeros at its end.
  std::int64_t size_without_zeros() const;
  /// Up to `count` bytes of a regular file. It does not move FFmpeg's position.
  std::string bytes_at(std::int64_t offset, std::int64_t count) const;

  /// Shows `watcher`, if it is one, all that a pipe has given and will give. False if it comes too late for that.
  bool watch(Watcher watcher);
  /// Reads on in a pipe that FFmpeg is done with, for the watcher's sake. False at its end.
  bool skip_some();

 private:
  int read(std::uint8_t* buffer, int size);
  void note_piped(std::string_view bytes);
  std::int64_t seek(std::int64_t offset, int whence) const;

  std::shared_ptr<const Interrupt> interrupt_;
  int descriptor_;
  bool regular_ = false;
  std::int64_t piped_ = 0;
  std::int64_t piped_without_zeros_ = 0;
  ByteStreamPtr stream_;
  Watcher watcher_;
  /// A pipe's bytes while FFmpeg finds out what it holds, which a watcher needs to know.
  std::optional<std::string> unwatched_{std::in_place};
};

}
