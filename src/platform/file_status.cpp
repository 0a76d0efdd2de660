#include "platform/file_status.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace skerry {

std::optional<FileStatus> file_status(const std::filesystem::path& path) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 ||
      !S_ISREG(status.stx_mode))
    return std::nullopt;
  const auto ns = [](statx_timestamp time) { return (std::int64_t{time.tv_sec} * 1'000'000'000) + time.tv_nsec; };
  FileStatus file{static_cast<std::int64_t>(status.stx_size), ns(status.stx_mtime)};
  if ((status.stx_mask & STATX_BTIME) != 0) file.created = ns(status.stx_btime);
  return file;
}

}  // namespace skerry
