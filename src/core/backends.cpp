#include "core/backends.hpp"

#include <algorithm>
#include <mutex>

#include "core/fail.hpp"

namespace skerry {
namespace {

// The built-in backends, in the order that placement asks them.
constexpr const char* user_kernels = "user";
constexpr const char* fused_kernels = "halide";
constexpr const char* reference_kernels = "opencv";
constexpr const char* native_kernels = "native";

struct Registry {
  std::mutex mutex;
  std::vector<std::shared_ptr<const Backend>> backends;
  /// The names of users' backends, in the order that they were defined.
  std::vector<std::string> users;

  const Backend* find(std::string_view name) const {
    for (const auto& backend : backends)
      if (backend->name() == name) return backend.get();
    return nullptr;
  }
};

/// Never destroyed: pipelines in a user's static objects point into it.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}

bool add_builtin_backend(std::shared_ptr<const Backend> backend) {
  const std::scoped_lock lock(registry().mutex);
  if (registry().find(backend->name()) != nullptr)
    refuse("there is a backend '{}' already; choose another name", backend->name());
  registry().backends.push_back(std::move(backend));
  return true;
}

void define_backend(std::shared_ptr<const Backend> backend) {
  if (!backend || backend->name().empty()) refuse("define_backend needs a backend with a name");
  std::string name = backend->name();
  if (name == user_kernels) refuse("the name 'user' is kept for the kernels of define_kernel; choose another name");
  add_builtin_backend(std::move(backend));
  const std::scoped_lock lock(registry().mutex);
  registry().users.push_back(std::move(name));
}

const Backend& find_backend(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  if (const Backend* backend = registry().find(name)) return *backend;
  std::vector<std::string> known;
  for (const auto& backend : registry().backends) known.push_back(backend->name());
  std::ranges::sort(known);
  refuse("there is no backend '{}'; {}", name, suggestion(name, known));
}

std::vector<const Backend*> backends_in_order(const std::vector<std::string>& wanted) {
  std::vector<const Backend*> listed;
  listed.reserve(wanted.size());
  for (const std::string& name : wanted) listed.push_back(&find_backend(name));

  const std::scoped_lock lock(registry().mutex);
  std::vector<const Backend*> order;
  const auto add = [&](const Backend* backend) {
    if (backend != nullptr && std::ranges::find(order, backend) == order.end()) order.push_back(backend);
  };
  if (std::ranges::find(wanted, user_kernels) == wanted.end()) add(registry().find(user_kernels));
  std::ranges::for_each(listed, add);
  if (wanted.empty()) {
    for (const std::string& name : registry().users) add(registry().find(name));
    add(registry().find(fused_kernels));
    add(registry().find(reference_kernels));
  }
  add(registry().find(native_kernels));
  return order;
}

const Backend& reference_backend() { return find_backend(reference_kernels); }

bool holds_user_kernels(const Backend* backend) { return backend != nullptr && backend->name() == user_kernels; }
bool holds_native_kernels(const Backend* backend) { return backend != nullptr && backend->name() == native_kernels; }

}
