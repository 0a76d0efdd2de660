#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io {

/// A container's bytes, for checking them beside FFmpeg. A regular file can be read anywhere. Those of a pipe or a
/// server are seen as they pass on their way to FFmpeg.
class FileBytes {
 public:
  using Watcher = std::function<void(std::int64_t offset, std::string_view bytes)>;

  FileBytes() = default;
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  virtual ~FileBytes() = default;

  virtual bool regular() const { return false; }
  /// A file may still be growing. Of a pipe, it is what has been read so far.
  virtual std::int64_t size() const { return passed_; }
  /// The same without the zeros at its end.
  virtual std::int64_t size_without_zeros() const { return passed_without_zeros_; }
  /// Up to `count` bytes of a regular file. It does not move FFmpeg's position.
  virtual std::string bytes_at(std::int64_t /*offset*/, std::int64_t /*count*/) const { return {}; }

  /// Shows `watcher`, if it is one, all that has passed and will pass. False if it comes too late for that.
  bool watch(Watcher watcher);
  /// Once FFmpeg is done: makes sure that the bytes from here on pass, though it leapt over them. False if they cannot.
  virtual bool go_on_from(std::int64_t /*offset*/) { return true; }
  /// Then reads on, for the watcher's sake. False at the end.
  bool skip_some();

 protected:
  /// As FFmpeg's callback.
  virtual int read(std::uint8_t* buffer, int size) = 0;
  void note_passing(std::int64_t offset, std::string_view bytes);
  static std::int64_t length_without_zeros(std::string_view bytes);

 private:
  std::int64_t passed_ = 0;
  std::int64_t passed_without_zeros_ = 0;
  Watcher watcher_;
  /// What has passed while FFmpeg finds out what the file holds, which a watcher needs to know.
  std::optional<std::vector<std::pair<std::int64_t, std::string>>> unwatched_{std::in_place};
  std::size_t unwatched_bytes_ = 0;
};

}
