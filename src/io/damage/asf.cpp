// ASF (WMV) is objects, each a GUID and a 64-bit size. The data object holds packets of one size, and each packet one
// or more payloads, which are pieces of frames.

#include <optional>

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

/// The first four bytes of their GUIDs.
enum Object : std::uint32_t {
  header = 0x75b22630,
  file_properties = 0x8cabdca1,
  data = 0x75b22636,
  simple_index = 0x33000890,
  index = 0xd6e229d3,
};

/// Whether each payload names a track, and lies within the packet.
bool has_sound_payloads(std::string_view packet) {
  std::size_t at = 0;
  const auto take = [&](std::size_t count) { return little_endian(packet, (at += count) - count, count); };
  // Two bits say whether a field has 0, 1, 2 or 4 bytes.
  const auto field = [&](std::int64_t flags, int shift) { return take((1U << ((flags >> shift) & 3)) / 2); };

  if (const unsigned correction = byte_at(packet, 0); (correction & 0x80) != 0) at = 1 + (correction & 15);
  const std::int64_t lengths = take(1);
  const std::int64_t properties = take(1);
  for (const int shift : {5, 1, 3}) field(lengths, shift);  // The packet's length, its sequence and its padding.
  at += 6;                                                  // Its time and duration.
  const bool several = (lengths & 1) != 0;
  const std::int64_t payloads = several ? take(1) : 1;
  for (std::int64_t left = payloads & 63; left > 0; --left) {
    if ((take(1) & 127) == 0) return false;
    for (const int shift : {4, 2}) field(properties, shift);  // The frame's number, and the place in it.
    const std::int64_t replicated = field(properties, 0);
    // These start with the frame's size and its time.
    const bool has_time = replicated >= 8 && little_endian(packet, at + 4, 4) != 0;
    const bool is_empty_frame = has_time && little_endian(packet, at, 4) == 0;
    at += replicated;
    const std::int64_t length = several ? field(payloads, 6) : 1;
    if (length == 0 && !is_empty_frame) return false;
    at += length;
  }
  return payloads != 0 && at <= packet.size();
}

class Asf : public ContainerFraming {
 public:
  std::size_t lookahead() const override { return 64 << 10; }

  Unit next(std::string_view bytes, std::int64_t position) override {
    const std::int64_t id = little_endian(bytes, 0, 4);
    if (in_data_) {
      if (is_complete(position) || id == simple_index || id == index || id == header) return Unit::last();
      if (!first_byte_) first_byte_ = byte_at(bytes, 0);
      const bool whole = std::ssize(bytes) >= packet_size_;
      if (whole && has_sound_payloads(bytes.substr(0, packet_size_))) return {packet_size_};
      if (byte_at(bytes, 0) != first_byte_) return Unit::junk();
      return whole ? Unit::broken() : Unit{packet_size_};
    }
    const std::int64_t size = little_endian(bytes, 16, 8);
    if (id == header) return {30};
    if (id == file_properties) {
      broadcast_ = (byte_at(bytes, 88) & 1) != 0;
      packet_size_ = little_endian(bytes, 92, 4);
      if (packet_size_ != little_endian(bytes, 96, 4)) return Unit::last();
    }
    if (id != data) return size >= 24 ? Unit{size} : Unit::junk();
    constexpr std::int64_t data_header = 50;
    if (packet_size_ == 0 || packet_size_ > static_cast<std::int64_t>(lookahead())) return Unit::last();
    if (!broadcast_ && size > data_header) stated_end_ = position + size;
    in_data_ = true;
    return {data_header};
  }

 private:
  std::int64_t packet_size_ = 0;
  /// Of the first packet. It tells a packet that is damaged from a tag.
  std::optional<unsigned> first_byte_;
  bool broadcast_ = false;
  bool in_data_ = false;
};

}

std::unique_ptr<ContainerFraming> asf_framing() { return std::make_unique<Asf>(); }

}
