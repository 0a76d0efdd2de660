#include "io/ffmpeg/file_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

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
  const auto on_read = [](void* self, std::uint8_t* buffer, int size) {
    return static_cast<FileReader*>(self)->read(buffer, size);
  };
  const auto on_seek = [](void* self, std::int64_t offset, int whence) {
    return static_cast<FileReader*>(self)->seek(offset, whence);
  };
  stream_ = byte_stream(this, on_read, nullptr, regular_ ? +on_seek : nullptr);
}

FileReader::~FileReader() { close(descriptor_); }

std::int64_t FileReader::size() const {
  struct stat status{};
  return regular_ && fstat(descriptor_, &status) == 0 ? status.st_size : FileBytes::size();
}

std::int64_t FileReader::size_without_zeros() const {
  if (!regular_) return FileBytes::size_without_zeros();
  constexpr std::int64_t piece = 64 << 10;
  for (std::int64_t start = size() / piece * piece; start >= 0 && !interrupt_->cancelled(); start -= piece)
    if (const std::int64_t length = length_without_zeros(bytes_at(start, piece)); length > 0) return start + length;
  return 0;
}

std::string FileReader::bytes_at(std::int64_t offset, std::int64_t count) const {
  std::string bytes(regular_ ? count : 0, '\0');
  bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), offset), 0));
  return bytes;
}

int FileReader::read(std::uint8_t* buffer, int size) {
  constexpr int wait_ms = 100;
  while (!interrupt_->due()) {
    pollfd waiting{.fd = descriptor_, .events = POLLIN};
    if (!regular_ && poll(&waiting, 1, wait_ms) <= 0) continue;
    const ssize_t count = ::read(descriptor_, buffer, size);
    if (count > 0 && !regular_)
      note_passing(FileBytes::size(), {reinterpret_cast<const char*>(buffer), static_cast<std::size_t>(count)});
    if (count >= 0) return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
    if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
  }
  return AVERROR_EXIT;
}

std::int64_t FileReader::seek(std::int64_t offset, int whence) const {
  if (whence == AVSEEK_SIZE) return size();
  const off_t position = lseek(descriptor_, offset, whence);
  return position >= 0 ? position : AVERROR(errno);
}

}
