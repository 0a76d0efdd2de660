// Matroska is a tree of elements, each an ID, a size and that many bytes. The ID and the size are numbers of one to
// eight bytes, whose leading zero bits count the bytes after the first. For example, 1F 43 B6 75 | 40 20 begins a
// cluster of 32 bytes. A size of all ones is unknown, as in a live recording; the children then simply follow.

#include <array>
#include <bit>

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

enum Id : std::uint32_t {
  ebml = 0x1a45dfa3,
  segment = 0x18538067,
  cluster = 0x1f43b675,
  block_group = 0xa0,
  block = 0xa1,
  simple_block = 0xa3,
};

/// A segment's children have IDs of four bytes that start with 1. These are a cluster's, with Void and CRC-32.
constexpr std::array ids_in_cluster{0xe7, 0xa7, 0xab, 0xa0, 0xa3, 0xaf, 0x5854, 0xec, 0xbf};

constexpr std::size_t longest_number = 8;

/// More than `longest_number` if no number starts there.
std::size_t number_length(std::string_view bytes, std::size_t at) {
  return at < bytes.size() ? std::countl_zero(static_cast<std::uint8_t>(bytes[at])) + 1 : 1;
}

class Matroska : public ContainerFraming {
 public:
  Unit next(std::string_view bytes, std::int64_t position) override {
    const std::size_t id_length = number_length(bytes, 0);
    if (id_length > 4) return Unit::junk();
    const std::int64_t id = big_endian(bytes, 0, id_length);
    if (is_complete(position) && id != ebml) return Unit::junk();
    // Another file is joined to this one.
    if (id == ebml) stated_end_ = 0;
    const bool in_cluster = position < cluster_end_;
    if (!in_cluster && id_length != 4 && std::ranges::count(ids_in_cluster, id) == 0) return Unit::junk();

    const std::size_t size_length = number_length(bytes, id_length);
    if (size_length > longest_number) return Unit::broken();
    const auto header = static_cast<std::int64_t>(id_length + size_length);
    const std::int64_t all_ones = (std::int64_t{1} << (7 * size_length)) - 1;
    // The first of eight bytes holds only the length's mark.
    const std::size_t size_bytes = std::min(size_length, longest_number - 1);
    const std::int64_t size = big_endian(bytes, header - size_bytes, size_bytes) & all_ones;
    if (size == all_ones) return {header};

    const std::int64_t end = position + header + size;
    if (in_cluster && end > cluster_end_) return Unit::broken();
    // A block starts with the number of its track.
    if ((id == block || id == simple_block) && number_length(bytes, header) > longest_number) return Unit::broken();
    if (id == segment && size > 0) stated_end_ = end;
    if (id == cluster) cluster_end_ = end;
    return {id == segment || id == cluster || id == block_group ? header : header + size};
  }

  bool expects_more(std::int64_t position) const override { return position < std::max(stated_end_, cluster_end_); }

 private:
  std::int64_t cluster_end_ = 0;
};

}

std::unique_ptr<ContainerFraming> matroska_framing() { return std::make_unique<Matroska>(); }

}
