#pragma once

#include <dlfcn.h>

#include "core/fail.hpp"
#include "platform/bundled.hpp"

namespace skerry {

/// A library that few runs need. Make it a function's static variable, so that it is loaded on first use. It stays
/// loaded, since libraries leave threads behind.
class SharedLibrary {
 public:
  SharedLibrary(const char* file, const char* cure) : file_(file), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) fail("{}; {}", dlerror(), cure);
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_, fmt::format("{}{}", is_bundled(file_) ? bundled_symbol_prefix : "", name).c_str());
    if (!address) fail("{} has no {}; install a newer version of it", file_, name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* file_;
  void* handle_;
};

}  // namespace skerry

/// The function `name` of a `SharedLibrary`, with the type that its header declares. Each use looks it up once.
#define SKERRY_FUNCTION_IN(library, name)                               \
  ([] {                                                                 \
    static const auto function = (library).find<decltype(name)>(#name); \
    return function;                                                    \
  }())
