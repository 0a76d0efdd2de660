#include "platform/build_id.hpp"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace skerry {
namespace {

std::string find_build_id(const dl_phdr_info& module, const ElfW(Phdr) & notes) {
  const auto padded = [&](std::size_t size) { return (size + notes.p_align - 1) & ~(notes.p_align - 1); };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
  const auto* start = reinterpret_cast<const unsigned char*>(module.dlpi_addr + notes.p_vaddr);
  for (std::size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= notes.p_memsz;) {
    ElfW(Nhdr) note{};
    std::memcpy(&note, start + offset, sizeof note);
    const unsigned char* name = start + offset + sizeof note;
    const std::size_t contents = padded(offset + sizeof note + note.n_namesz);
    offset = padded(contents + note.n_descsz);
    if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 || std::memcmp(name, "GNU", 4) != 0) continue;
    std::string id;
    for (const unsigned char byte : std::span(start + contents, note.n_descsz)) id += fmt::format("{:02x}", byte);
    return id;
  }
  return {};
}

}  // namespace

std::string build_id(const void* address) {
  struct Search {
    ElfW(Addr) address;
    std::string id;
  } search{reinterpret_cast<ElfW(Addr)>(address), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* state) {
        Search& wanted = *static_cast<Search*>(state);
        const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
        const auto holds = [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD && wanted.address - module->dlpi_addr - segment.p_vaddr < segment.p_memsz;
        };
        if (std::ranges::none_of(segments, holds)) return 0;
        for (const ElfW(Phdr) & segment : segments)
          if (segment.p_type == PT_NOTE && wanted.id.empty()) wanted.id = find_build_id(*module, segment);
        return 1;
      },
      &search);
  return search.id;
}

}  // namespace skerry
