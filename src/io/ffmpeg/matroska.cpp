// Matroska is a tree of elements, each an ID, a size and that many bytes. The ID and the size are numbers of one to
// eight bytes, whose leading zero bits count the bytes after the first. For example, 1F 43 B6 75 | 40 20 begins a
// cluster of 32 bytes. A size of all ones is unknown, as in a live recording; the children then simply follow.

#include "io/ffmpeg/matroska.hpp"

#include <bit>
#include <limits>

namespace skerry::io {
namespace {

constexpr std::int64_t segment_id = 0x08538067;
constexpr int longest_number = 8;

struct Number {
  /// More than `longest_number` if the bytes are no number.
  int length = 0;
  std::int64_t value = 0;

  bool all_ones() const { return value == (std::int64_t{1} << (7 * length)) - 1; }
};

Number number_at(const FileReader& file, std::int64_t offset) {
  std::string bytes = file.bytes_at(offset, longest_number);
  // A number that the file's end cuts off then reaches past that end.
  bytes.resize(longest_number, '\x80');
  const auto first = static_cast<unsigned char>(bytes[0]);
  Number number{.length = std::countl_zero(first) + 1};
  if (number.length > longest_number) return number;
  number.value = first & (0xff >> number.length);
  for (int i = 1; i < number.length; ++i) number.value = (number.value << 8) | static_cast<unsigned char>(bytes[i]);
  return number;
}

}  // namespace

std::string matroska_damage(const FileReader& file) {
  const auto reaches = [&](std::int64_t end) { return !file.bytes_at(end - 1, 1).empty(); };
  std::int64_t segment_end = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t position = 0; position < segment_end && reaches(position + 1);) {
    const Number id = number_at(file, position);
    const Number size = number_at(file, position + id.length);
    if (id.length > longest_number || size.length > longest_number) return "a part of it is not Matroska";
    const std::int64_t contents = position + id.length + size.length;
    const std::int64_t end = size.all_ones() ? contents : contents + size.value;
    if (!reaches(end)) return "it is cut short";
    if (id.value == segment_id && !size.all_ones()) segment_end = end;
    position = id.value == segment_id ? contents : end;
  }
  return {};
}

}  // namespace skerry::io
