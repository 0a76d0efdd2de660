#pragma once

#include <dlfcn.h>

#include "core/fail.hpp"

namespace skerry::gpu {

/// A driver's library. It stays loaded, since drivers leave threads behind.
class Library {
 public:
  Library(const char* file, const char* cure) : file_(file), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) fail("{}; {}", dlerror(), cure);
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (!address) fail("{} has no {}; install a newer driver", file_, name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* file_;
  void* handle_;
};

}  // namespace skerry::gpu
