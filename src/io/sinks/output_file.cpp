#include "io/sinks/output_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

[[noreturn]] void fail_to_write(int error) {
  if (error == EPIPE) fail("cannot write it: the program that read the pipe has closed it");
  if (error == ENOENT) fail("cannot write it: its folder does not exist; make that first");
  fail("cannot write it: {}", std::strerror(error));
}

/// A closed pipe and a limit on the size of files each raise a signal that ends the process. While this object lives
/// they only make the write fail. The handlers are the application's, and stay as they are.
class WriteSignalsHeld {
 public:
  WriteSignalsHeld() {
    sigemptyset(&held_);
    sigaddset(&held_, SIGPIPE);
    sigaddset(&held_, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  WriteSignalsHeld(const WriteSignalsHeld&) = delete;
  WriteSignalsHeld& operator=(const WriteSignalsHeld&) = delete;
  ~WriteSignalsHeld() {
    const timespec no_wait{};
    sigtimedwait(&held_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

/// The open file that a name such as /dev/stdout stands for, or -1. It may be a regular file, which the shell has
/// opened and which must not be replaced.
int inherited_descriptor(const std::string& path) {
  if (path == "-" || path == "/dev/stdout" || path == "/dev/fd/1") return STDOUT_FILENO;
  return path == "/dev/stderr" || path == "/dev/fd/2" ? STDERR_FILENO : -1;
}

}

OutputFile::OutputFile(const std::string& path) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (const int inherited = inherited_descriptor(path); inherited >= 0) {
    descriptor_ = fcntl(inherited, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(path.c_str(), W_OK) == 0) {
    // A link keeps pointing at the file.
    target_ = exists ? std::filesystem::canonical(path).native() : path;
    open_partial();
    if (exists && descriptor_ >= 0) fchmod(descriptor_, status.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) fail_to_write(errno);
}

void OutputFile::open_partial() {
  // One that is there already belongs to another run, or holds what a killed one had written.
  for (int attempt = 1; descriptor_ < 0 && (attempt == 1 || errno == EEXIST); ++attempt) {
    partial_ = attempt == 1 ? target_ + ".partial" : fmt::format("{}.{}.partial", target_, attempt);
    descriptor_ = ::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!partial_.empty()) unlink(partial_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  const WriteSignalsHeld held;
  while (write_error_ == 0 && !bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(count);
    } else if (errno == EAGAIN) {
      pollfd waiting{.fd = descriptor_, .events = POLLOUT};
      poll(&waiting, 1, -1);
    } else if (errno != EINTR) {
      write_error_ = errno;
    }
  }
  if (write_error_ != 0) fail_to_write(write_error_);
}

bool OutputFile::seekable() const { return lseek(descriptor_, 0, SEEK_CUR) >= 0; }

void OutputFile::seek(std::int64_t offset) const {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) fail_to_write(errno);
}

void OutputFile::commit() {
  if (write_error_ != 0) fail_to_write(write_error_);
  if (descriptor_ < 0) return;
  // Some file systems report a full disk only now.
  if (close(std::exchange(descriptor_, -1)) != 0) fail_to_write(errno);
  if (!partial_.empty() && rename(partial_.c_str(), target_.c_str()) != 0) fail_to_write(errno);
  partial_.clear();
}

}
