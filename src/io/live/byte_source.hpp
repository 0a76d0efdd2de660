#pragma once

#include <exception>

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

/// Bytes of our own making that FFmpeg reads.
class ByteSource {
 public:
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  AVIOContext* stream() const { return stream_.get(); }
  /// As FFmpeg's callbacks: they give a count or a position, or else its code for the end or an error.
  virtual int read(std::uint8_t* buffer, int size) = 0;
  virtual std::int64_t seek(std::int64_t /*offset*/, int /*whence*/) { return AVERROR(ENOSYS); }

  /// Runs `action` within a callback, which no exception may leave.
  template <class Action>
  static auto as_callback(const Action& action) noexcept -> decltype(action()) {
    try {
      return action();
    } catch (const std::bad_alloc&) {
      return AVERROR(ENOMEM);
    } catch (const std::exception&) {
      return AVERROR_EXTERNAL;
    }
  }

 protected:
  ByteSource() {
    const auto on_read = [](void* self, std::uint8_t* buffer, int size) {
      return as_callback([&] { return static_cast<ByteSource*>(self)->read(buffer, size); });
    };
    const auto on_seek = [](void* self, std::int64_t offset, int whence) {
      return as_callback([&] { return static_cast<ByteSource*>(self)->seek(offset, whence); });
    };
    stream_ = byte_stream(this, on_read, nullptr, on_seek);
    stream_->seekable = 0;
  }

 private:
  ByteStreamPtr stream_;
};

}
