// A kernel loads a constant and calls `halide_malloc`. Its object file has a relocation for each, and linking gives:
//
//   constants  0x0160  the constant
//   code       0x1200  vmovaps 0x0160(%rip), %ymm0   the distance is known, so it is written now
//              0x1208  call 0x1400                   an import may be anywhere, so the call goes to its stub
//              0x1400  jmp *0x2500(%rip)             which jumps through its slot in the GOT
//   data       0x2500  the slot                      which the loader fills in
//
// So the loader writes only to data, and all imports are bound when `dlopen` returns.

#include "backends/halide/compile/link/link.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <map>

#include "backends/halide/compile/link/shared_object.hpp"

namespace skerry::halide {
namespace elf {
namespace {

class Linker {
 public:
  explicit Linker(std::deque<ObjectFile>& objects)
      : objects_(objects), architecture_(architecture_of(objects.at(0).machine)), output_(architecture_) {}

  Bytes link() && {
    for (const ObjectFile& object : objects_) {
      if (object.machine != architecture_.machine) cannot_link("its object files are for different processors");
      for (const Symbol& symbol : object.symbols)
        if (!symbol.local) merge(symbol);
    }
    place(Segment::constants);
    place(Segment::code);
    for_each_relocation([&](const Section&, const Elf64_Rela&, const Symbol& symbol) { import_if_missing(symbol); });
    place(Segment::data);

    for (const auto& [name, symbol] : globals_)
      if (symbol.section && !symbol.hidden) output_.add_export(symbol);
    for_each_relocation(std::bind_front(&Linker::relocate, this));
    for (const auto& [name, import] : imports_)
      for (const Elf64_Rela& relocation : import.stub.relocations) relocate(import.stub, relocation, globals_.at(name));
    return std::move(output_).finish();
  }

 private:
  struct Import {
    std::uint32_t number = 0;
    Section stub;
  };

  /// A definition beats a reference, a strong symbol a weak one, and otherwise the first stays.
  void merge(const Symbol& symbol) {
    const auto [entry, is_new] = globals_.try_emplace(symbol.name, symbol);
    if (is_new) return;
    Symbol& known = entry->second;
    if (known.defined && symbol.defined && !known.weak && !symbol.weak)
      cannot_link("'{}' is defined twice", symbol.name);
    const bool hidden = known.hidden || symbol.hidden;
    if (std::pair(symbol.defined, !symbol.weak) > std::pair(known.defined, !known.weak)) known = symbol;
    known.hidden = hidden;
  }

  const Symbol& symbol_of(const ObjectFile& object, const Elf64_Rela& relocation) const {
    const Symbol& own = object.symbols[ELF64_R_SYM(relocation.r_info)];
    return own.local ? own : globals_.at(own.name);
  }

  void place(Section& section) {
    section.address = output_.append(section.segment, section.bytes, section.size, section.alignment);
  }

  void place(Segment segment) {
    for (ObjectFile& object : objects_)
      for (Section& section : object.sections)
        if (section.segment == segment) place(section);
  }

  template <class Action>
  void for_each_relocation(const Action& action) {
    for (const ObjectFile& object : objects_)
      for (const Section& section : object.sections)
        for (const Elf64_Rela& relocation : section.relocations)
          action(section, relocation, symbol_of(object, relocation));
  }

  void import_if_missing(const Symbol& symbol) {
    if (symbol.defined || symbol.local || symbol.hidden || imports_.contains(symbol.name)) return;
    Import& import = imports_[symbol.name];
    import.number = output_.add_import(symbol);
    import.stub = {.name = symbol.name,
                   .segment = Segment::code,
                   .bytes = architecture_.stub,
                   .size = architecture_.stub.size(),
                   .alignment = 16,
                   .relocations = architecture_.stub_relocations};
    place(import.stub);
  }

  const Import* import_of(const Symbol& symbol) const {
    const auto found = symbol.local ? imports_.end() : imports_.find(symbol.name);
    return found == imports_.end() ? nullptr : &found->second;
  }

  static std::uint64_t address_of(const Symbol& symbol) {
    if (!symbol.section) cannot_link("'{}' must lie in the kernel's own code or data, and does not", symbol.name);
    return symbol.section->address + symbol.offset;
  }

  void add_pointer(std::uint64_t place, const Symbol& symbol, std::int64_t addend) {
    if (const Import* import = import_of(symbol))
      output_.add_pointer(place, import->number, addend);
    else
      output_.add_pointer(place, 0, address_of(symbol) + addend);
  }

  /// Data is the last segment, so the GOT can grow at its end.
  std::uint64_t slot_of(const Symbol& symbol) {
    std::uint64_t& slot = slots_[&symbol];
    if (slot == 0) {
      slot = output_.append(Segment::data, {}, 8, 8);
      add_pointer(slot, symbol, 0);
    }
    return slot;
  }

  std::uint64_t target_of(const Symbol& symbol, Via via) {
    if (via == Via::slot) return slot_of(symbol);
    const Import* import = via == Via::stub ? import_of(symbol) : nullptr;
    return import ? import->stub.address : address_of(symbol);
  }

  void relocate(const Section& section, const Elf64_Rela& relocation, const Symbol& symbol) {
    const std::uint32_t type = ELF64_R_TYPE(relocation.r_info);
    const auto reject = [&](std::string_view why) {
      cannot_link("the relocation of type {} in '{}', to '{}', {}", type, section.name, symbol.name, why);
    };
    const auto kind = std::ranges::find(architecture_.relocations, type, &RelocationKind::type);
    if (kind == architecture_.relocations.end()) reject("is of an unknown type");
    if (relocation.r_offset + kind->bytes() > section.size) reject("lies outside its section");
    // On arm64 that would ask for a slot of its own, and not for a place beside the symbol's.
    if (kind->via == Via::slot && kind->field != Field::distance32 && relocation.r_addend != 0) reject("has an addend");

    const std::uint64_t place = section.address + relocation.r_offset;
    if (kind->field == Field::pointer) {
      if (section.segment != Segment::data) reject("would have the loader write to code or constants");
      return add_pointer(place, symbol, relocation.r_addend);
    }
    const std::uint64_t target = target_of(symbol, kind->via) + relocation.r_addend;
    if (!fill_field(*kind, output_.at(section.segment, place, kind->bytes()), place, target))
      reject("is out of range or misaligned");
  }

  std::deque<ObjectFile>& objects_;
  const Architecture& architecture_;
  SharedObject output_;
  std::map<std::string_view, Symbol> globals_;
  std::map<std::string_view, Import> imports_;
  std::map<const Symbol*, std::uint64_t> slots_;
};

}  // namespace
}  // namespace elf

namespace {
std::atomic<std::int64_t> linked = 0;
}

Bytes link_shared_object(std::span<const std::span<const std::uint8_t>> objects) {
  std::deque<elf::ObjectFile> files(objects.begin(), objects.end());
  ++linked;
  return elf::Linker(files).link();
}

std::int64_t shared_objects_linked() { return linked; }

}  // namespace skerry::halide
