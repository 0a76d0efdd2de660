#include "backends/halide/load/kernels.hpp"

#include <HalideRuntime.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>

#include "backends/halide/load/scratch.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

thread_local std::string last_error;

void start_runtime() {
  // Kernels find the runtime only among the global symbols, and Skerry may itself have been loaded as a local plugin.
  if (!dlopen("libskerry_halide_runtime.so", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL))
    fail("libskerry_halide_runtime.so is not loaded; install it beside Skerry's library, under that name");
  halide_set_custom_malloc([](void*, std::size_t bytes) { return take_block(bytes); });
  halide_set_custom_free([](void*, void* block) { give_block_back(block); });
  halide_set_error_handler([](void*, const char* message) { last_error = message; });
}

/// dlopen takes a path that it has seen before for the same library, and descriptors are reused. So each load spells
/// its path in a new way.
std::string unique_path(int descriptor) {
  static std::atomic<std::uint64_t> loads = 0;
  std::string path = "/proc/self/fd";
  for (std::uint64_t bits = ++loads; bits != 0; bits /= 2) path += bits % 2 == 0 ? "//" : "/.";
  return fmt::format("{}/{}", path, descriptor);
}

void* open_library(const Bytes& code) {
  static std::once_flag started;
  std::call_once(started, start_runtime);

  const int file = memfd_create("skerry-kernels", MFD_CLOEXEC);
  if (file < 0) fail("cannot load compiled kernels: {}; use the backend opencv instead", std::strerror(errno));
  const bool written = write(file, code.data(), code.size()) == std::ssize(code);
  void* library = written ? dlopen(unique_path(file).c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  close(file);
  if (!library)
    fail("cannot load compiled kernels: {}; use the backend opencv instead", written ? dlerror() : "out of memory");
  return library;
}

}  // namespace

Kernels::Kernels(const Program& program) : library_(open_library(program.shared_object), dlclose) {
  for (std::size_t pass = 0; pass < program.passes.size(); ++pass) {
    void* entry = dlsym(library_.get(), (kernel_name(pass) + "_argv").c_str());
    invariant(entry != nullptr);
    entries_.push_back(reinterpret_cast<int (*)(void**)>(entry));
  }
}

void Kernels::call(std::size_t pass, void** arguments) const {
  if (entries_[pass](arguments) != 0) fail("a fused kernel failed: {}", last_error);
}

}  // namespace skerry::halide
