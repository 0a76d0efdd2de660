#include "backends/halide/load/kernels.hpp"

#include <HalideRuntime.h>
#include <dlfcn.h>

#include <mutex>

#include "backends/halide/load/scratch.hpp"
#include "core/fail.hpp"
#include "platform/memory_file.hpp"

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

void* open_library(const Bytes& code) {
  static std::once_flag started;
  std::call_once(started, start_runtime);

  const MemoryFile file("compiled kernels", code);
  void* library = dlopen(file.path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) fail("cannot load compiled kernels: {}; use the backend opencv instead", dlerror());
  return library;
}

}  // namespace

Kernels::Kernels(const IslandCode& compiled) : library_(open_library(compiled.shared_object), dlclose) {
  for (std::size_t sweep = 0; sweep < compiled.sweeps.size(); ++sweep) {
    void* entry = dlsym(library_.get(), (kernel_name(sweep) + "_argv").c_str());
    invariant(entry != nullptr);
    entries_.push_back(reinterpret_cast<int (*)(void**)>(entry));
  }
}

void Kernels::call(std::size_t sweep, void** arguments) const {
  if (entries_[sweep](arguments) != 0) fail("a fused kernel failed: {}", last_error);
}

}  // namespace skerry::halide
