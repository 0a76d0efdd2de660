// What the linker needs of a relocatable ELF file.

#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/fail.hpp"

namespace skerry::halide::elf {

/// In the order in which they lie in a shared object.
enum class Segment { constants, code, data };

struct Section {
  std::string_view name;
  Segment segment = Segment::constants;
  /// Zeros follow them, up to `size`.
  std::span<const std::uint8_t> bytes;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::vector<Elf64_Rela> relocations;
  /// Where the linker has put it.
  std::uint64_t address = 0;
};

struct Symbol {
  std::string_view name;
  bool defined = false;
  bool local = false;
  /// It gives way to another definition, or, if it is undefined, may stay so.
  bool weak = false;
  bool hidden = false;
  /// Null unless it is defined in a section that is loaded.
  const Section* section = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// It refers to the file's bytes, which must outlive it.
struct ObjectFile {
  explicit ObjectFile(std::span<const std::uint8_t> file);
  ObjectFile(const ObjectFile&) = delete;
  ObjectFile& operator=(const ObjectFile&) = delete;

  /// EM_X86_64 or the like.
  int machine = 0;
  /// Only those that are loaded.
  std::vector<Section> sections;
  /// Numbered as the relocations number them.
  std::vector<Symbol> symbols;
};

template <class... Args>
[[noreturn]] void cannot_link(fmt::format_string<Args...> format, Args&&... args) {
  fail("cannot link a fused kernel: {}; use the backend opencv instead",
       fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace skerry::halide::elf
