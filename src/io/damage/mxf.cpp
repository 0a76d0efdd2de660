// MXF is triplets of a 16-byte key, a length and a value (KLV), in partitions. The last partition is the footer.

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

constexpr std::string_view key_start = "\x06\x0e\x2b\x34";
constexpr std::string_view partition_key = "\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02\x01\x01";

class Mxf : public ContainerFraming {
 public:
  Unit next(std::string_view bytes, std::int64_t /*position*/) override {
    enum Partition : std::uint8_t { header = 2, footer = 4 };
    if (!may_start_with(bytes, key_start)) return Unit::junk();
    const unsigned first = byte_at(bytes, 16);
    const std::size_t length_bytes = first < 0x80 ? 0 : first - 0x80;
    if (length_bytes > 8) return Unit::broken();
    const std::size_t value = 17 + length_bytes;
    const unsigned partition = bytes.starts_with(partition_key) ? byte_at(bytes, 13) : 0;
    if (partition == footer) return Unit::last();
    if (partition == header) {
      // A header that is still open is completed by the footer. A closed one says where that is, if there is one.
      const bool open = byte_at(bytes, 14) % 2 == 1;
      has_footer_ = open || big_endian(bytes, value + 24, 8) > 0;
    }
    return {static_cast<std::int64_t>(value) + (first < 0x80 ? first : big_endian(bytes, 17, length_bytes))};
  }

  bool expects_more(std::int64_t /*position*/) const override { return has_footer_; }

 private:
  bool has_footer_ = false;
};

}

std::unique_ptr<ContainerFraming> mxf_framing() { return std::make_unique<Mxf>(); }

}
