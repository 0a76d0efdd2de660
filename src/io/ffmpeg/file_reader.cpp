#include "io/ffmpeg/file_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/fail.hpp"

namespace skerry::io {

FileReader::FileReader(const std::string& path, std::shared_ptr<const Interrupt> interrupt)
    : interrupt_(std::move(interrupt)),
      // Without O_NONBLOCK, opening a named pipe would wait for its writer.
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail("cannot open it: {}", std::strerror(errno));
  regular_ = S_ISREG(status.st_mode);
  size_ = status.st_size;
  const auto on_read = [](void* self, std::uint8_t* buffer, int size) {
    return static_cast<FileReader*>(self)->read(buffer, size);
  };
  const auto on_seek = [](void* self, std::int64_t offset, int whence) {
    return static_cast<FileReader*>(self)->seek(offset, whence);
  };
  stream_ = byte_stream(this, on_read, nullptr, regular_ ? +on_seek : nullptr);
}

FileReader::~FileReader() { close(descriptor_); }

std::string FileReader::first_bytes() const {
  constexpr std::int64_t most = 1 << 20;
  return bytes_at(0, std::min(size_, most));
}

std::string FileReader::bytes_at(std::int64_t offset, std::int64_t count) const {
  std::string bytes(regular_ ? count : 0, '\0');
  bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), offset), 0));
  return bytes;
}

int FileReader::read(std::uint8_t* buffer, int size) const {
  constexpr int wait_ms = 100;
  while (!interrupt_->due()) {
    pollfd waiting{.fd = descriptor_, .events = POLLIN};
    if (!regular_ && poll(&waiting, 1, wait_ms) <= 0) continue;
    const ssize_t count = ::read(descriptor_, buffer, size);
    if (count >= 0) return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
    if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
  }
  return AVERROR_EXIT;
}

std::int64_t FileReader::seek(std::int64_t offset, int whence) const {
  if (whence == AVSEEK_SIZE) return size_;
  const off_t position = lseek(descriptor_, offset, whence);
  return position >= 0 ? position : AVERROR(errno);
}

}
