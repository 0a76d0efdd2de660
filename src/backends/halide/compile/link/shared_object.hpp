// Writes a shared object from front to back:
//
//   in the file   | headers, constants | code, stubs | data, GOT, the loader's tables |
//   address       offset               offset + page offset + 2 pages
//   access        read                 read, execute read, write
//
// Each segment is mapped a page further than the one before, so no two share a page, and the file needs no padding.

#pragma once

#include <string>

#include "backends/halide/compile/link/architecture.hpp"
#include "backends/halide/compile/link/object_file.hpp"
#include "skerry/backend.hpp"

namespace skerry::halide::elf {

class SharedObject {
 public:
  explicit SharedObject(const Architecture& architecture);

  /// Gives the address of `size` bytes, which start with `bytes`. Segments must come in their order.
  std::uint64_t append(Segment segment, std::span<const std::uint8_t> bytes, std::uint64_t size,
                       std::uint64_t alignment);
  /// Valid until the next `append`.
  std::span<std::uint8_t> at(Segment segment, std::uint64_t address, std::size_t size);

  void add_export(const Symbol& symbol);
  /// Gives its number, which is never 0.
  std::uint32_t add_import(const Symbol& symbol);
  /// Has the loader write a pointer at `place`: `offset` bytes into an import, or into this library if `import` is 0.
  void add_pointer(std::uint64_t place, std::uint32_t import, std::uint64_t offset);

  Bytes finish() &&;

 private:
  std::uint64_t shift_of(Segment segment) const { return static_cast<std::uint64_t>(segment) * architecture_.page; }
  std::uint32_t add_string(std::string_view text);
  template <class Items>
  std::uint64_t append_table(const Items& items);
  Elf64_Phdr append_loaders_tables();

  const Architecture& architecture_;
  std::vector<std::uint8_t> file_;
  /// The offset of each segment that has begun.
  std::vector<std::uint64_t> starts_{0};
  std::string strings_{'\0'};
  std::vector<Elf64_Sym> symbols_{Elf64_Sym{}};
  std::vector<Elf64_Rela> pointers_;
};

}  // namespace skerry::halide::elf
