// The dynamic linker lists objects in the order in which it loaded them, breadth first:
//
//   skerry, libskerry, libavformat, ...   FFmpeg is there for Skerry alone
//   host, libskerry, libavformat, ...     the same, unless `host` names it among its own dependencies (DT_NEEDED)
//   python, libavformat, ..., libskerry   something else loaded it first

#include "platform/sole_user.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <vector>

#include "platform/bundled.hpp"

namespace skerry {
namespace {

std::vector<std::string_view> dependencies_of(const link_map& object) {
  ElfW(Addr) strings = 0;
  std::vector<ElfW(Addr)> offsets;
  for (const ElfW(Dyn)* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_NEEDED) offsets.push_back(entry->d_un.d_val);
  }
  // The linker leaves the addresses in a read-only dynamic section relative.
  if (strings < object.l_addr) strings += object.l_addr;
  std::vector<std::string_view> names;
  names.reserve(offsets.size());
  for (const ElfW(Addr) offset : offsets)
    names.emplace_back(reinterpret_cast<const char*>(strings + offset));  // NOLINT(performance-no-int-to-ptr)
  return names;
}

}  // namespace

bool is_sole_user_of(std::initializer_list<std::string_view> libraries) {
  const auto has_name = [&](std::string_view path) {
    const std::string_view file = path.substr(path.rfind('/') + 1);
    return std::ranges::any_of(libraries, [&](std::string_view start) { return file.starts_with(start); });
  };
  Dl_info info{};
  link_map* own = nullptr;
  if (dladdr1(reinterpret_cast<void*>(&dependencies_of), &info, reinterpret_cast<void**>(&own), RTLD_DL_LINKMAP) == 0)
    return false;
  // A copy that is bundled or linked in is not the system's, whoever uses that.
  const std::vector<std::string_view> needed = dependencies_of(*own);
  const auto first = std::ranges::find_if(needed, has_name);
  if (first == needed.end()) return true;
  const auto is_one = [&](std::string_view path) { return has_name(path) && is_bundled(path) == is_bundled(*first); };
  const auto uses_one = [&](const link_map& object) { return std::ranges::any_of(dependencies_of(object), is_one); };

  for (const link_map* earlier = own->l_prev; earlier != nullptr; earlier = earlier->l_prev)
    if (is_one(earlier->l_name) || uses_one(*earlier)) return false;
  // What follows the first of the libraries may be a dependency of theirs.
  for (const link_map* later = own->l_next; later != nullptr && !is_one(later->l_name); later = later->l_next)
    if (uses_one(*later)) return false;
  return true;
}

}  // namespace skerry
