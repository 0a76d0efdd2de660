#include "backends/halide/compile/link/shared_object.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace skerry::halide::elf {
namespace {

struct Headers {
  Elf64_Ehdr file;
  std::array<Elf64_Phdr, 3> segments;
  Elf64_Phdr dynamic;
  Elf64_Phdr stack;
};

/// Code cannot reach further.
constexpr std::uint64_t largest_file = std::uint64_t{1} << 31;

}  // namespace

SharedObject::SharedObject(const Architecture& architecture) : architecture_(architecture), file_(sizeof(Headers)) {}

std::uint64_t SharedObject::append(Segment segment, std::span<const std::uint8_t> bytes, std::uint64_t size,
                                   std::uint64_t alignment) {
  const std::size_t begun = static_cast<std::size_t>(segment) + 1;
  invariant(begun >= starts_.size() && bytes.size() <= size);
  const std::uint64_t offset = (file_.size() + alignment - 1) / alignment * alignment;
  if (size > largest_file - offset) cannot_link("its code and data exceed 2 GiB");
  starts_.resize(begun, offset);
  file_.resize(offset + size);
  std::ranges::copy(bytes, file_.data() + offset);
  return offset + shift_of(segment);
}

std::span<std::uint8_t> SharedObject::at(Segment segment, std::uint64_t address, std::size_t size) {
  return std::span(file_).subspan(address - shift_of(segment), size);
}

std::uint32_t SharedObject::add_string(std::string_view text) {
  const std::size_t offset = strings_.size();
  strings_.append(text).push_back('\0');
  return offset;
}

void SharedObject::add_export(const Symbol& symbol) {
  const int type = symbol.section->segment == Segment::code ? STT_FUNC : STT_OBJECT;
  // The file has no section headers. To the loader, any ordinary section's number means "defined here".
  symbols_.push_back({.st_name = add_string(symbol.name),
                      .st_info = static_cast<std::uint8_t>(ELF64_ST_INFO(STB_GLOBAL, type)),
                      .st_shndx = 1,
                      .st_value = symbol.section->address + symbol.offset,
                      .st_size = symbol.size});
}

/// An import names no version, so it loads on any glibc. Of several versions, as `expf` has, it gets the oldest: glibc
/// keeps those for good, and they differ only in how they report errors.
std::uint32_t SharedObject::add_import(const Symbol& symbol) {
  const int binding = symbol.weak ? STB_WEAK : STB_GLOBAL;
  symbols_.push_back(
      {.st_name = add_string(symbol.name), .st_info = static_cast<std::uint8_t>(ELF64_ST_INFO(binding, STT_NOTYPE))});
  return symbols_.size() - 1;
}

void SharedObject::add_pointer(std::uint64_t place, std::uint32_t import, std::uint64_t offset) {
  const std::uint32_t type = import == 0 ? architecture_.relative : architecture_.absolute;
  pointers_.push_back({place, ELF64_R_INFO(import, type), static_cast<std::int64_t>(offset)});
}

template <class Items>
std::uint64_t SharedObject::append_table(const Items& items) {
  const std::size_t size = std::span(items).size_bytes();
  return append(Segment::data, {reinterpret_cast<const std::uint8_t*>(items.data()), size}, size, 8);
}

Elf64_Phdr SharedObject::append_loaders_tables() {
  // A hash table of one bucket serves a few dozen symbols: it leads to the last, and each to the one before it.
  const auto count = static_cast<std::uint32_t>(symbols_.size());
  std::vector<std::uint32_t> hash{1, count, count - 1, 0};
  for (std::uint32_t k = 1; k < count; ++k) hash.push_back(k - 1);

  // The host program need not have libm among its global symbols.
  const std::uint32_t libm = add_string("libm.so.6");
  const std::vector<Elf64_Dyn> dynamic{{DT_NEEDED, {libm}},
                                       {DT_HASH, {append_table(hash)}},
                                       {DT_SYMTAB, {append_table(symbols_)}},
                                       {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                       {DT_STRTAB, {append_table(strings_)}},
                                       {DT_STRSZ, {strings_.size()}},
                                       {DT_RELA, {append_table(pointers_)}},
                                       {DT_RELASZ, {std::span(pointers_).size_bytes()}},
                                       {DT_RELAENT, {sizeof(Elf64_Rela)}},
                                       {DT_NULL, {0}}};
  const std::uint64_t address = append_table(dynamic);
  const std::uint64_t size = std::span(dynamic).size_bytes();
  return {PT_DYNAMIC, PF_R | PF_W, address - shift_of(Segment::data), address, address, size, size, 8};
}

Bytes SharedObject::finish() && {
  Headers headers{.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                           .e_type = ET_DYN,
                           .e_machine = static_cast<Elf64_Half>(architecture_.machine),
                           .e_version = EV_CURRENT,
                           .e_phoff = sizeof(Elf64_Ehdr),
                           .e_ehsize = sizeof(Elf64_Ehdr),
                           .e_phentsize = sizeof(Elf64_Phdr),
                           .e_phnum = (sizeof(Headers) - sizeof(Elf64_Ehdr)) / sizeof(Elf64_Phdr)},
                  .dynamic = append_loaders_tables(),
                  // Without this, the loader would make the stack executable, or refuse.
                  .stack = {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}};
  starts_.push_back(file_.size());
  constexpr std::array<Elf64_Word, 3> access{PF_R, PF_R | PF_X, PF_R | PF_W};
  for (std::size_t k = 0; k < access.size(); ++k) {
    const std::uint64_t address = starts_[k] + shift_of(static_cast<Segment>(k));
    const std::uint64_t size = starts_[k + 1] - starts_[k];
    if (size > 0)
      headers.segments[k] = {PT_LOAD, access[k], starts_[k], address, address, size, size, architecture_.page};
  }
  std::memcpy(file_.data(), &headers, sizeof headers);
  const auto bytes = std::as_bytes(std::span(file_));
  return {bytes.begin(), bytes.end()};
}

}  // namespace skerry::halide::elf
