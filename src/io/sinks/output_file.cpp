#include "io/sinks/output_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <filesystem>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "io/paths.hpp"
#include "platform/write_signals.hpp"

namespace skerry::io {
namespace {

[[noreturn]] void fail_to_write(int error) {
  if (error == EPIPE) fail("cannot write it: the program that read the pipe has closed it");
  if (error == ENOENT) fail("cannot write it: its folder does not exist; make that first");
  fail("cannot write it: {}", std::strerror(error));
}

[[noreturn]] void fail_in_use() { fail("another run is still writing it; wait for that one, or stop it"); }

/// A file system without locks counts as free.
bool try_lock(int descriptor) { return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

/// The open file that a name such as /dev/stdout stands for, or -1. It may be a regular file, which the shell has
/// opened and which must not be replaced.
int inherited_descriptor(const std::string& path) {
  if (path == "-" || path == "/dev/stdout" || path == "/dev/fd/1") return STDOUT_FILENO;
  return path == "/dev/stderr" || path == "/dev/fd/2" ? STDERR_FILENO : -1;
}

/// A link keeps pointing at the file.
std::string target_of(const std::string& path) {
  std::error_code missing;
  const std::string target = std::filesystem::canonical(path, missing);
  return missing ? path : target;
}

std::string partial_name(const std::string& target, int attempt) {
  const std::string ending = attempt == 1 ? ".partial" : fmt::format(".{}.partial", attempt);
  const std::filesystem::path path = target;
  const std::string name = path.filename();
  if (name.size() + ending.size() <= NAME_MAX) return target + ending;
  return path.parent_path() / fmt::format("{:x}{}", std::hash<std::string>()(name), ending);
}

/// One that is taken holds what a killed run had written.
std::string free_partial_name(const std::string& target) {
  int attempt = 1;
  std::error_code ignored;
  while (std::filesystem::exists(partial_name(target, attempt), ignored)) ++attempt;
  return partial_name(target, attempt);
}

/// The whole file and the partial ones that are there.
std::vector<std::string> files_for(const std::string& path) {
  constexpr int most_attempts = 100;
  const std::string target = target_of(path);
  std::vector<std::string> files;
  for (int attempt = 0; attempt <= most_attempts; ++attempt) {
    std::string name = attempt == 0 ? target : partial_name(target, attempt);
    if (is_file(name)) files.push_back(std::move(name));
  }
  return files;
}

}

std::string earlier_file(const std::string& path) {
  std::string latest;
  std::pair latest_rank(false, std::filesystem::file_time_type::min());
  for (const std::string& name : files_for(path)) {
    // A run that was killed before its first frame must not stand in for one that wrote something.
    std::error_code missing;
    const std::pair rank(std::filesystem::file_size(name, missing) > 0,
                         std::filesystem::last_write_time(name, missing));
    if (rank < latest_rank) continue;
    latest = name;
    latest_rank = rank;
  }
  return latest;
}

bool is_finished(const std::string& path) {
  std::error_code missing;
  return std::filesystem::equivalent(earlier_file(path), path, missing);
}

bool has_rival(const std::string& path) {
  const std::vector<std::string> files = files_for(path);
  return files.size() > 1 || (!files.empty() && files.front() != partial_name(target_of(path), 1));
}

bool is_in_use(const std::string& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool in_use = !try_lock(descriptor);
  close(descriptor);
  return in_use;
}

void check_not_in_use(const std::string& path) {
  for (const std::string& name : files_for(path))
    if (is_in_use(name)) fail_in_use();
}

bool may_block(const std::string& path) {
  struct stat status{};
  const int inherited = inherited_descriptor(path);
  if ((inherited >= 0 ? fstat(inherited, &status) : stat(path.c_str(), &status)) != 0) return false;
  struct stat null{};
  if (S_ISCHR(status.st_mode) && stat("/dev/null", &null) == 0) return status.st_rdev != null.st_rdev;
  return !S_ISREG(status.st_mode);
}

OutputFile::OutputFile(const std::string& path, std::optional<std::int64_t> kept) : keep_(kept.has_value()) {
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (const int inherited = inherited_descriptor(path); inherited >= 0) {
    descriptor_ = fcntl(inherited, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(path.c_str(), W_OK) == 0) {
    target_ = target_of(path);
    const std::string earlier = kept ? earlier_file(path) : "";
    // A whole file of which nothing is kept stays until its successor is whole.
    if (!kept || earlier.empty() || (earlier == target_ && kept == 0)) {
      open_partial();
    } else {
      take_over(earlier, *kept);
    }
    if (exists && descriptor_ >= 0) fchmod(descriptor_, status.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) fail_to_write(errno);
}

void OutputFile::open_partial() {
  // One that is there already belongs to another run, or holds what a killed one had written.
  for (int attempt = 1; descriptor_ < 0 && (attempt == 1 || errno == EEXIST); ++attempt) {
    partial_ = partial_name(target_, attempt);
    descriptor_ = ::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  }
  if (descriptor_ >= 0) try_lock(descriptor_);
}

void OutputFile::take_over(const std::string& earlier, std::int64_t kept) {
  descriptor_ = ::open(earlier.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0) return;
  partial_ = earlier == target_ ? free_partial_name(target_) : earlier;
  const bool in_use = !try_lock(descriptor_);
  if (!in_use && rename(earlier.c_str(), partial_.c_str()) == 0 && ftruncate(descriptor_, kept) == 0 &&
      lseek(descriptor_, kept, SEEK_SET) == kept)
    return;
  const int cause = errno;
  close(descriptor_);
  if (in_use) fail_in_use();
  fail_to_write(cause);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!partial_.empty() && !keep_) unlink(partial_.c_str());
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

void OutputFile::overwrite(std::int64_t offset, std::string_view bytes) const {
  const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
  if (count != std::ssize(bytes)) fail_to_write(count < 0 ? errno : ENOSPC);
}

void OutputFile::set_aside() {
  if (partial_.empty()) return;
  keep_ = true;
  // If the name is too long for that, it stays partial.
  std::error_code ignored;
  std::filesystem::rename(partial_, target_ + ".failed", ignored);
}

void OutputFile::keep(std::int64_t bytes) {
  if (partial_.empty() || bytes == 0) return;
  keep_ = true;
  // If it cannot be cut, it ends within a line or a frame, as it would after a kill.
  std::error_code ignored;
  std::filesystem::resize_file(partial_, bytes, ignored);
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
