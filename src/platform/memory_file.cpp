#include "platform/memory_file.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "platform/write_signals.hpp"
#include "skerry/error.hpp"

namespace skerry {
namespace {

/// dlopen takes a path that it has seen before for the same library, and descriptors are reused. So each file spells
/// its path in a new way.
std::string unique_path(int descriptor) {
  static std::atomic<std::uint64_t> files = 0;
  std::string path = "/proc/self/fd";
  for (std::uint64_t bits = ++files; bits != 0; bits /= 2) path += bits % 2 == 0 ? "//" : "/.";
  return fmt::format("{}/{}", path, descriptor);
}

}  // namespace

MemoryFile::MemoryFile(const char* what, std::span<const std::byte> bytes)
    : descriptor_(memfd_create("skerry", MFD_CLOEXEC)) {
  if (descriptor_ < 0)
    throw Error(fmt::format("cannot open a file in memory for {}: {}; check the limit on open files (ulimit -n)", what,
                            std::strerror(errno)));
  try {
    const WriteSignalsHeld signals_held;
    if (write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes))
      throw Error(
          fmt::format("there is no room for {}; free some memory, or raise the limit on file size (ulimit -f)", what));
    path_ = unique_path(descriptor_);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

}  // namespace skerry
