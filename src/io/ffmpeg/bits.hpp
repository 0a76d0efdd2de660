// Reading and writing the bits of coded video's headers. Bits are counted from the highest of the first byte.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace skerry::io {

/// 0 past the end.
inline unsigned byte_at(std::string_view bytes, std::size_t offset) {
  return offset < bytes.size() ? static_cast<std::uint8_t>(bytes[offset]) : 0;
}

inline unsigned bits_at(std::string_view bytes, std::size_t first, std::size_t count = 1) {
  unsigned value = 0;
  for (std::size_t bit = first; bit < first + count; ++bit)
    value = (value << 1U) | ((byte_at(bytes, bit / 8) >> (7 - (bit % 8))) & 1U);
  return value;
}

/// A NAL unit without the 3 that follows each two zeros, which keeps start codes out of it.
inline std::string unescaped(std::string_view unit) {
  std::string plain;
  for (std::size_t i = 0; i < unit.size(); ++i)
    if (i < 2 || unit[i] != 3 || unit[i - 1] != 0 || unit[i - 2] != 0) plain += unit[i];
  return plain;
}

/// Reads a NAL unit. What makes no sense gives 0, and marks it as `failed`.
class BitReader {
 public:
  explicit BitReader(std::string_view unit) : bytes_(unescaped(unit)) {}

  unsigned bits(std::size_t count) {
    position_ += count;
    return bits_at(bytes_, position_ - count, count);
  }
  bool flag() { return bits(1) == 1; }
  /// An Exp-Golomb code. A signed one is as long, so this also passes over those.
  unsigned number(unsigned most = UINT32_MAX) {
    std::size_t zeros = 0;
    while (zeros < 31 && !flag()) ++zeros;
    const unsigned value = (1U << zeros) - 1 + bits(zeros);
    failed_ |= zeros == 31 || value > most;
    return failed_ ? 0 : value;
  }
  int signed_number() {
    const auto code = static_cast<int>(number());
    return code % 2 == 1 ? (code + 1) / 2 : -(code / 2);
  }

  std::size_t position() const { return position_; }
  /// Those from `first` up to here, as "0" and "1".
  std::string bits_since(std::size_t first) const {
    std::string text;
    for (std::size_t bit = first; bit < position_; ++bit) text += bits_at(bytes_, bit) == 1 ? '1' : '0';
    return text;
  }
  bool failed() const { return failed_ || position_ > 8 * bytes_.size(); }

 private:
  std::string bytes_;
  std::size_t position_ = 0;
  bool failed_ = false;
};

/// An Exp-Golomb code, as "0" and "1".
inline std::string golomb(unsigned value) {
  const auto width = static_cast<int>(std::bit_width(value + 1));
  std::string text(width - 1, '0');
  for (int bit = width - 1; bit >= 0; --bit) text += ((value + 1) >> bit) % 2 == 1 ? '1' : '0';
  return text;
}

/// The NAL unit of these bits, ended and escaped.
inline std::string nal_unit_of(std::string bits) {
  bits += '1';
  bits.resize((bits.size() + 7) / 8 * 8, '0');
  std::string unit;
  for (std::size_t first = 0; first < bits.size(); first += 8) {
    const int byte = std::stoi(bits.substr(first, 8), nullptr, 2);
    if (byte <= 3 && unit.ends_with(std::string_view("\0\0", 2))) unit += '\3';
    unit += static_cast<char>(byte);
  }
  return unit;
}

}
