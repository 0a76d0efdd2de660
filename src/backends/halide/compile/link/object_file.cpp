#include "backends/halide/compile/link/object_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace skerry::halide::elf {
namespace {

using File = std::span<const std::uint8_t>;

/// The loader aligns a library to a page, and to no more.
constexpr std::uint64_t largest_alignment = 4096;

void check_intact(bool intact) {
  if (!intact) cannot_link("an object file is damaged");
}

File part_of(File file, std::uint64_t offset, std::uint64_t size) {
  check_intact(offset <= file.size() && size <= file.size() - offset);
  return file.subspan(offset, size);
}

/// A copy, since the file's bytes need not be aligned.
template <class T>
std::vector<T> array_in(File file, std::uint64_t offset, std::uint64_t size) {
  const File bytes = part_of(file, offset, size);
  check_intact(size % sizeof(T) == 0);
  std::vector<T> items(size / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(items.data()));
  return items;
}

template <class T>
const T& entry(const std::vector<T>& items, std::size_t index) {
  check_intact(index < items.size());
  return items[index];
}

std::string_view string_in(File file, const Elf64_Shdr& table, std::size_t offset) {
  const File bytes = part_of(file, table.sh_offset, table.sh_size);
  const std::string_view strings(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::size_t end = strings.find('\0', offset);
  check_intact(end != std::string_view::npos);
  return strings.substr(offset, end - offset);
}

/// Unwind tables are left out: all that a kernel calls reports failure by its return value, and never throws.
bool is_loaded(const Elf64_Shdr& header, std::string_view name) {
  return (header.sh_flags & SHF_ALLOC) != 0 && header.sh_type != SHT_NOTE && name != ".eh_frame";
}

Section read_section(File file, const Elf64_Shdr& header, std::string_view name) {
  // Others, such as those of constructors and thread-local data, need more of the linker than a place.
  constexpr std::array plain{".text", ".rodata", ".data", ".bss"};
  const bool zeros = header.sh_type == SHT_NOBITS;
  if (std::ranges::none_of(plain, [&](const char* start) { return name.starts_with(start); }) ||
      (!zeros && header.sh_type != SHT_PROGBITS) || (header.sh_flags & SHF_TLS) != 0)
    cannot_link("the section '{}' holds neither plain code nor plain data", name);
  const bool writable = (header.sh_flags & SHF_WRITE) != 0;
  const bool executable = (header.sh_flags & SHF_EXECINSTR) != 0;
  if (writable && executable) cannot_link("the section '{}' is both writable and executable", name);
  const std::uint64_t alignment = std::max<std::uint64_t>(header.sh_addralign, 1);
  if (!std::has_single_bit(alignment) || alignment > largest_alignment)
    cannot_link("the section '{}' cannot be aligned to {} bytes", name, alignment);

  Section section{.name = name, .size = header.sh_size, .alignment = alignment};
  if (executable) section.segment = Segment::code;
  if (writable) section.segment = Segment::data;
  if (!zeros) section.bytes = part_of(file, header.sh_offset, header.sh_size);
  return section;
}

Symbol read_symbol(const Elf64_Sym& raw, std::string_view name) {
  const int binding = ELF64_ST_BIND(raw.st_info);
  const int visibility = ELF64_ST_VISIBILITY(raw.st_other);
  // Past these come common, thread-local, indirect and unique symbols.
  if (ELF64_ST_TYPE(raw.st_info) > STT_FILE || binding > STB_WEAK || raw.st_shndx == SHN_COMMON)
    cannot_link("the symbol '{}' is neither a plain function nor plain data", name);
  return {.name = name,
          .defined = raw.st_shndx != SHN_UNDEF,
          .local = binding == STB_LOCAL,
          .weak = binding == STB_WEAK,
          .hidden = visibility == STV_HIDDEN || visibility == STV_INTERNAL,
          .offset = raw.st_value,
          .size = raw.st_size};
}

}  // namespace

ObjectFile::ObjectFile(File file) {
  const Elf64_Ehdr header = array_in<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr))[0];
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_type != ET_REL)
    cannot_link("its code is no object file for 64-bit Linux");
  machine = header.e_machine;

  const auto headers = array_in<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const Elf64_Shdr& names = entry(headers, header.e_shstrndx);
  std::vector<Section*> loaded(headers.size());
  sections.reserve(headers.size());
  for (std::size_t k = 0; k < headers.size(); ++k)
    if (const std::string_view name = string_in(file, names, headers[k].sh_name); is_loaded(headers[k], name))
      loaded[k] = &sections.emplace_back(read_section(file, headers[k], name));

  const auto table = std::ranges::find(headers, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  check_intact(table != headers.end());
  for (const Elf64_Sym& raw : array_in<Elf64_Sym>(file, table->sh_offset, table->sh_size)) {
    Symbol& symbol =
        symbols.emplace_back(read_symbol(raw, string_in(file, entry(headers, table->sh_link), raw.st_name)));
    if (!symbol.defined || raw.st_shndx >= SHN_LORESERVE) continue;
    symbol.section = entry(loaded, raw.st_shndx);
    // The copies of a COMDAT group are all kept, and the first one is used.
    symbol.weak |= (headers[raw.st_shndx].sh_flags & SHF_GROUP) != 0;
    if (symbol.name.empty() && symbol.section) symbol.name = symbol.section->name;
  }

  for (const Elf64_Shdr& part : headers) {
    // LLVM's compact relocations, too, point to the section that they change.
    if (part.sh_type != SHT_RELA && part.sh_type != SHT_REL && (part.sh_flags & SHF_INFO_LINK) == 0) continue;
    Section* section = entry(loaded, part.sh_info);
    if (!section) continue;
    if (part.sh_type != SHT_RELA) cannot_link("the relocations of '{}' have an unknown format", section->name);
    for (const Elf64_Rela& relocation : array_in<Elf64_Rela>(file, part.sh_offset, part.sh_size)) {
      check_intact(ELF64_R_SYM(relocation.r_info) < symbols.size() && relocation.r_offset < section->size);
      section->relocations.push_back(relocation);
    }
  }
}

}  // namespace skerry::halide::elf
