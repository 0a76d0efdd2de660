// What differs between x86-64 and arm64 for the linker: the relocations, and the stub that calls an import.

#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <vector>

namespace skerry::halide::elf {

/// What a relocation writes.
enum class Field {
  /// A whole address, which only the loader knows.
  pointer,
  /// The distance from the field.
  distance32,
  /// For arm64: the distance of a branch; the distance in 4 KiB pages, for ADRP; the place within such a page.
  branch26,
  page21,
  low12,
};

/// What the field leads to: the symbol, its stub if it is an import, or its slot in the global offset table (GOT).
enum class Via { symbol, stub, slot };

struct RelocationKind {
  std::uint32_t type = 0;
  Field field = Field::pointer;
  Via via = Via::symbol;
  /// A load's offset counts in units of what it loads.
  int unit = 1;

  std::size_t bytes() const { return field == Field::pointer ? 8 : 4; }
};

struct Architecture {
  int machine = 0;
  /// The largest page that Linux may use there.
  std::uint64_t page = 0;
  std::vector<RelocationKind> relocations;
  /// The loader's relocations: for an address in the library itself, and for an import's.
  std::uint32_t relative = 0;
  std::uint32_t absolute = 0;
  /// Jumps to the address in a slot.
  std::vector<std::uint8_t> stub;
  std::vector<Elf64_Rela> stub_relocations;
};

const Architecture& architecture_of(int machine);

/// Makes the four bytes of a field, which lie at the address `place`, lead to `target`. False if they cannot: it is too
/// far away, or misaligned.
bool fill_field(const RelocationKind& kind, std::span<std::uint8_t> field, std::uint64_t place, std::uint64_t target);

}  // namespace skerry::halide::elf
