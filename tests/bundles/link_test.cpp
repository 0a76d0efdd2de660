// The linker, on objects that are assembled here. Real kernels go through it in every test of the backend `halide`.
#include "backends/halide/compile/link/link.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>

#include <cstring>

#include "backends/halide/compile/link/architecture.hpp"
#include "core/read_bytes.hpp"
#include "helpers.hpp"
#include "platform/child_process.hpp"
#include "platform/memory_file.hpp"

namespace skerry::test {
namespace {

using Object = std::vector<std::uint8_t>;

Object assembled(const char* compiler, const std::string& text) {
  const ScratchFolder folder;
  EXPECT_TRUE(
      run_child({compiler, "-c", "-Wa,-W", folder.write("a.s", text + "\n"), "-o", folder / "a.o"}).succeeded());
  const std::string bytes = read_bytes(folder / "a.o");
  return {bytes.begin(), bytes.end()};
}
Object x86(const std::string& text) { return assembled("gcc", text); }
Object arm(const std::string& text) { return assembled("aarch64-linux-gnu-gcc", text); }

Bytes linked(const std::vector<Object>& objects) {
  return halide::link_shared_object(std::vector<std::span<const std::uint8_t>>(objects.begin(), objects.end()));
}

class Library {
 public:
  explicit Library(const std::vector<Object>& objects)
      : handle_(dlopen(MemoryFile("a test", linked(objects)).path().c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
    if (!handle_) throw Error(dlerror());
  }

  template <class T>
  T* find(const char* name) const {
    return reinterpret_cast<T*>(dlsym(handle_.get(), name));
  }
  long call(const char* name) const { return find<long()>(name)(); }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

TEST(Linker, ChoosesAmongDefinitionsAndBindsThemWithinTheLibrary) {
  const auto returning = [](const std::string& kind, const std::string& name, int number) {
    return fmt::format(".{0} {1}; {1}: mov ${2}, %eax; ret;", kind, name, number);
  };
  const std::string group = ".section .text.shared,\"axG\",@progbits,shared,comdat;";
  const Library library({
      x86(".globl strong, first, private, own, other; strong: jmp replaced@PLT; first: jmp twice@PLT;"
          "private: jmp secret@PLT; own: jmp getpid@PLT; other: jmp *helper@GOTPCREL(%rip);" +
          returning("local", "helper", 1) + returning("weak", "replaced", 2) + returning("weak", "twice", 3) + group +
          returning("globl", "shared", 4)),
      x86(".hidden secret;" + returning("globl", "secret", 5) + returning("globl", "replaced", 6) +
          returning("weak", "twice", 7) + returning("globl", "getpid", 0) + returning("globl", "helper", 8) + group +
          returning("globl", "shared", 9)),
  });
  EXPECT_EQ(library.call("strong"), 6);
  EXPECT_EQ(library.call("first"), 3);
  EXPECT_EQ(library.call("shared"), 4);
  EXPECT_EQ(library.call("private"), 5);
  EXPECT_EQ(library.find<void>("secret"), nullptr);
  EXPECT_EQ(library.call("own"), 0);
  EXPECT_EQ(library.call("other"), 1);
  EXPECT_EQ(library.call("helper"), 8);
}

TEST(Linker, PlacesDataAndImportsFunctions) {
  const Library library({x86(R"(
      .globl count, power, optional, aligned, pointers; .weak absent
      count: incq counter(%rip); mov counter(%rip), %rax; ret
      power: jmp powf@PLT
      optional: mov absent@GOTPCREL(%rip), %rax; ret
      .section .rodata; .byte 1
      .section .rodata.wide,"a"; .balign 1024; aligned: .quad 11, 12
      .section .data.rel.ro,"aw"; .balign 8; pointers: .quad aligned + 8, labs, labs + 3
      .bss; .zero 100000; counter: .zero 8)")});
  EXPECT_EQ(library.call("count"), 1);
  EXPECT_EQ(library.call("count"), 2);
  EXPECT_EQ(library.find<float(float, float)>("power")(2, 10), 1024);
  EXPECT_EQ(library.call("optional"), 0);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(library.find<long>("aligned")) % 1024, 0U);
  char** pointers = library.find<char*>("pointers");
  EXPECT_EQ(*reinterpret_cast<long*>(pointers[0]), 12);
  EXPECT_EQ(reinterpret_cast<long (*)(long)>(pointers[1])(-7), 7);
  EXPECT_EQ(pointers[2], pointers[1] + 3);
  EXPECT_THAT(error_of([] { Library({x86("call nowhere@PLT")}); }), HasSubstr("undefined symbol: nowhere"));
}

TEST(Linker, KeepsWhatIsWritableAndWhatIsExecutableOnPagesOfTheirOwn) {
  for (const auto& [object, page] : {std::pair{x86("call f@PLT"), 4096U}, {arm("bl f"), 65536U}}) {
    const Bytes file = linked({object});
    Elf64_Ehdr header{};
    std::memcpy(&header, file.data(), sizeof header);
    std::vector<Elf64_Phdr> segments(header.e_phnum);
    std::memcpy(segments.data(), &file[header.e_phoff], std::span(segments).size_bytes());
    std::vector<unsigned> access;
    std::uint64_t free_page = 0;
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type == PT_LOAD || segment.p_type == PT_GNU_STACK) access.push_back(segment.p_flags);
      if (segment.p_type != PT_LOAD) continue;
      EXPECT_EQ(segment.p_align, page);
      EXPECT_EQ(segment.p_vaddr % page, segment.p_offset % page);
      EXPECT_GE(segment.p_vaddr / page, free_page);
      free_page = (segment.p_vaddr + segment.p_memsz + page - 1) / page;
    }
    EXPECT_THAT(access, testing::ElementsAre(PF_R, PF_R | PF_X, PF_R | PF_W, PF_R | PF_W));
  }
}

TEST(Linker, FillsEachFieldUpToItsLimits) {
  using halide::elf::Field;
  constexpr std::int64_t place = std::int64_t{1} << 40;
  const auto filled = [](Field field, std::uint32_t word, std::int64_t distance, int unit = 1) {
    const std::span bytes(reinterpret_cast<std::uint8_t*>(&word), sizeof word);
    return halide::elf::fill_field({.field = field, .unit = unit}, bytes, place, place + distance) ? std::optional(word)
                                                                                                   : std::nullopt;
  };
  constexpr std::uint32_t bl = 0x94000000;
  constexpr std::uint32_t adrp = 0x90000010;
  constexpr std::uint32_t ldr = 0x3dc00100;
  EXPECT_EQ(filled(Field::distance32, 0, 0x7fffffff), 0x7fffffffU);
  EXPECT_EQ(filled(Field::distance32, 0, -0x80000000L), 0x80000000U);
  EXPECT_EQ(filled(Field::branch26, bl, 0x7fffffc), 0x95ffffffU);
  EXPECT_EQ(filled(Field::branch26, bl, -0x8000000), 0x96000000U);
  EXPECT_EQ(filled(Field::page21, adrp, 0xffffffffL), 0xf07ffff0U);
  EXPECT_EQ(filled(Field::page21, adrp, -0x100000000L), 0x90800010U);
  EXPECT_EQ(filled(Field::low12, ldr, 0x5ff0, 16), 0x3dc3fd00U);
  for (const std::int64_t distance : {0x80000000L, -0x80000001L}) EXPECT_FALSE(filled(Field::distance32, 0, distance));
  for (const std::int64_t distance : {0x8000000, -0x8000004, 2}) EXPECT_FALSE(filled(Field::branch26, bl, distance));
  for (const std::int64_t distance : {0x100000000L, -0x100000001L}) EXPECT_FALSE(filled(Field::page21, adrp, distance));
  EXPECT_FALSE(filled(Field::low12, ldr, 8, 16));
}

TEST(Linker, RefusesWhatItWouldGetWrong) {
  const Object plain = x86(".globl f; f: ret");
  const std::vector<std::pair<std::vector<Object>, std::string>> cases{
      {{plain, plain}, "'f' is defined twice"},
      {{plain, arm("ret")}, "for different processors"},
      {{Object(plain.begin(), plain.end() - 1)}, "is damaged"},
      {{Object(100, 'x')}, "no object file for 64-bit Linux"},
      {{x86(".section .init_array,\"aw\"; .quad f")}, "'.init_array' holds neither"},
      {{x86(".section .ctors,\"aw\"; .quad f")}, "'.ctors' holds neither"},
      {{x86(".section .tbss,\"awT\",@nobits; .zero 4")}, "'.tbss' holds neither"},
      {{x86(".section .text.both,\"awx\"; ret")}, "both writable and executable"},
      {{x86(".balign 8192; ret")}, "cannot be aligned to 8192"},
      {{x86(".bss; big: .zero 0x80000000")}, "exceed 2 GiB"},
      {{x86(".comm c, 4")}, "the symbol 'c' is neither"},
      {{x86(".type i, @gnu_indirect_function; i: ret")}, "the symbol 'i' is neither"},
      {{x86("mov outside(%rip), %eax")}, "'outside' must lie in the kernel's own"},
      {{x86(".hidden h; call h@PLT")}, "'h' must lie in the kernel's own"},
      {{x86("f: mov $f, %eax")}, "type 10 in '.text', to '.text', is of an unknown type"},
      {{x86(".quad f")}, "would have the loader write to code"},
      {{x86("lea d+0x7ffffff0(%rip), %rax; .data; d: .byte 0")}, "out of range"},
      {{arm("adrp x0, :got:f+8")}, "has an addend"},
  };
  for (const auto& one : cases)
    EXPECT_THAT(error_of([&] { linked(one.first); }), testing::AllOf(HasSubstr("cannot link"), HasSubstr(one.second)));
}

}  // namespace
}  // namespace skerry::test
