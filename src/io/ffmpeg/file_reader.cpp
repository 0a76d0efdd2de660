#include "io/ffmpeg/file_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

std::int64_t length_without_zeros(std::string_view bytes) {
  return static_cast<std::int64_t>(bytes.find_last_not_of('\0') + 1);
}

}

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
  return regular_ && fstat(descriptor_, &status) == 0 ? status.st_size : piped_;
}

std::int64_t FileReader::size_without_zeros() const {
  if (!regular_) return piped_without_zeros_;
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

bool FileReader::watch(Watcher watcher) {
  const std::optional<std::string> earlier = std::exchange(unwatched_, std::nullopt);
  watcher_ = earlier ? std::move(watcher) : nullptr;
  if (watcher_) watcher_(0, *earlier);
  return earlier.has_value();
}

bool FileReader::skip_some() {
  std::array<std::uint8_t, 16 << 10> buffer{};
  return read(buffer.data(), buffer.size()) > 0;
}

void FileReader::note_piped(std::string_view bytes) {
  constexpr std::size_t most_unwatched = 64 << 20;
  if (watcher_) watcher_(piped_, bytes);
  if (const std::int64_t length = length_without_zeros(bytes); length > 0) piped_without_zeros_ = piped_ + length;
  piped_ += std::ssize(bytes);
  if (unwatched_ && unwatched_->append(bytes).size() > most_unwatched) unwatched_.reset();
}

int FileReader::read(std::uint8_t* buffer, int size) {
  constexpr int wait_ms = 100;
  while (!interrupt_->due()) {
    pollfd waiting{.fd = descriptor_, .events = POLLIN};
    if (!regular_ && poll(&waiting, 1, wait_ms) <= 0) continue;
    const ssize_t count = ::read(descriptor_, buffer, size);
    if (count > 0 && !regular_) note_piped({reinterpret_cast<const char*>(buffer), static_cast<std::size_t>(count)});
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
