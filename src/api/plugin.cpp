#include <dlfcn.h>

#include <filesystem>

#include "core/fail.hpp"
#include "skerry/pipeline.hpp"

namespace skerry {

void load_plugin(const std::string& path) {
  // Absolute, so that a bare name is not searched for among the system's libraries. It stays loaded, as its ops do.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    refuse("the plugin '{}' cannot be loaded: {}; give a shared library built against this Skerry", path, dlerror());
  auto* define = reinterpret_cast<void (*)()>(dlsym(library, "skerry_plugin"));
  if (define == nullptr)
    refuse("'{}' is not a plugin; define `extern \"C\" SKERRY_API void skerry_plugin()` in it", path);
  try {
    define();
  } catch (...) {
    rethrow_within(fmt::format("plugin '{}'", path));
  }
}

}
