#include "backends/halide/compile/link/architecture.hpp"

#include <cstring>

#include "backends/halide/compile/link/object_file.hpp"

namespace skerry::halide::elf {
namespace {

Architecture x86_64() {
  return {.machine = EM_X86_64,
          .page = 4096,
          .relocations = {{R_X86_64_64, Field::pointer},
                          {R_X86_64_PC32, Field::distance32},
                          {R_X86_64_PLT32, Field::distance32, Via::stub},
                          {R_X86_64_GOTPCREL, Field::distance32, Via::slot},
                          {R_X86_64_GOTPCRELX, Field::distance32, Via::slot},
                          {R_X86_64_REX_GOTPCRELX, Field::distance32, Via::slot}},
          .relative = R_X86_64_RELATIVE,
          .absolute = R_X86_64_64,
          .stub = {0xff, 0x25, 0, 0, 0, 0},  // jmp *slot(%rip)
          .stub_relocations = {{2, R_X86_64_GOTPCREL, -4}}};
}

Architecture arm64() {
  return {.machine = EM_AARCH64,
          .page = 65536,
          .relocations = {{R_AARCH64_ABS64, Field::pointer},
                          {R_AARCH64_PREL32, Field::distance32},
                          {R_AARCH64_CALL26, Field::branch26, Via::stub},
                          {R_AARCH64_JUMP26, Field::branch26, Via::stub},
                          {R_AARCH64_ADR_PREL_PG_HI21, Field::page21},
                          {R_AARCH64_ADD_ABS_LO12_NC, Field::low12},
                          {R_AARCH64_LDST8_ABS_LO12_NC, Field::low12},
                          {R_AARCH64_LDST16_ABS_LO12_NC, Field::low12, Via::symbol, 2},
                          {R_AARCH64_LDST32_ABS_LO12_NC, Field::low12, Via::symbol, 4},
                          {R_AARCH64_LDST64_ABS_LO12_NC, Field::low12, Via::symbol, 8},
                          {R_AARCH64_LDST128_ABS_LO12_NC, Field::low12, Via::symbol, 16},
                          {R_AARCH64_ADR_GOT_PAGE, Field::page21, Via::slot},
                          {R_AARCH64_LD64_GOT_LO12_NC, Field::low12, Via::slot, 8}},
          .relative = R_AARCH64_RELATIVE,
          .absolute = R_AARCH64_ABS64,
          .stub = {0x10, 0x00, 0x00, 0x90,   // adrp x16, slot
                   0x11, 0x02, 0x40, 0xf9,   // ldr x17, [x16, :lo12:slot]
                   0x20, 0x02, 0x1f, 0xd6},  // br x17
          .stub_relocations = {{0, R_AARCH64_ADR_GOT_PAGE, 0}, {4, R_AARCH64_LD64_GOT_LO12_NC, 0}}};
}

bool fits(std::int64_t value, int bits) { return value >> (bits - 1) == 0 || value >> (bits - 1) == -1; }

}  // namespace

const Architecture& architecture_of(int machine) {
  static const std::vector all{x86_64(), arm64()};
  for (const Architecture& architecture : all)
    if (architecture.machine == machine) return architecture;
  cannot_link("its code is for neither x86-64 nor arm64");
}

bool fill_field(const RelocationKind& kind, std::span<std::uint8_t> field, std::uint64_t place, std::uint64_t target) {
  const auto put = [&](std::int64_t value, int first_bit, int bits) {
    const auto mask = static_cast<std::uint32_t>(((std::uint64_t{1} << bits) - 1) << first_bit);
    std::uint32_t word = 0;
    std::memcpy(&word, field.data(), sizeof word);
    word = (word & ~mask) | ((static_cast<std::uint32_t>(value) << first_bit) & mask);
    std::memcpy(field.data(), &word, sizeof word);
  };
  const auto distance = static_cast<std::int64_t>(target - place);
  const auto pages = static_cast<std::int64_t>((target >> 12) - (place >> 12));
  const auto within_page = static_cast<std::int64_t>(target & 0xfff);
  switch (kind.field) {
    case Field::distance32:
      put(distance, 0, 32);
      return fits(distance, 32);
    case Field::branch26:
      put(distance / 4, 0, 26);
      return distance % 4 == 0 && fits(distance / 4, 26);
    case Field::page21:
      put(pages, 29, 2);
      put(pages >> 2, 5, 19);
      return fits(pages, 21);
    case Field::low12:
      put(within_page / kind.unit, 10, 12);
      return within_page % kind.unit == 0;
    case Field::pointer:
      break;
  }
  return false;
}

}  // namespace skerry::halide::elf
