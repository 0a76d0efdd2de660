#pragma once

#include "io/ffmpeg/file_bytes.hpp"
#include "io/live/http.hpp"

namespace skerry::io {

/// Lets a file that comes over HTTP be checked for damage as a pipe is. Make it before the reply is read.
class ServedFile : public FileBytes {
 public:
  explicit ServedFile(HttpBody& reply) : reply_(reply) {
    reply_.on_bytes = [this](std::int64_t offset, std::string_view bytes) { note_passing(offset, bytes); };
  }
  ServedFile(const ServedFile&) = delete;
  ServedFile& operator=(const ServedFile&) = delete;
  ~ServedFile() override { reply_.on_bytes = nullptr; }

  std::int64_t size() const override { return std::max(FileBytes::size(), seekable() ? stated_size() : 0); }

  bool go_on_from(std::int64_t offset) override {
    // It is not worth fetching much of the file twice.
    constexpr std::int64_t most_bytes = 4 << 20;
    if (!seekable() || offset == reply_.position()) return true;
    return stated_size() - offset <= most_bytes && reply_.seek(offset, SEEK_SET) >= 0;
  }

 private:
  int read(std::uint8_t* buffer, int size) override { return reply_.read(buffer, size); }
  bool seekable() const { return reply_.stream()->seekable != 0; }
  std::int64_t stated_size() const { return reply_.seek(0, AVSEEK_SIZE); }

  HttpBody& reply_;
};

}
