// MPEG-PS is pack headers and packets, each of which starts with 00 00 01 and a code. Recorders put bytes of their own
// between them, so only zeros count as a break.

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

using namespace std::string_view_literals;

enum Code : std::uint8_t { end = 0xb9, pack = 0xba };
constexpr std::string_view start_code = "\0\0\1"sv;
/// A Video CD fills its unused sectors with zeros.
constexpr std::int64_t video_cd_sector = 2324;

class MpegPs : public ContainerFraming {
 public:
  std::size_t lookahead() const override { return 4 << 10; }

  Unit next(std::string_view bytes, std::int64_t position) override {
    // The raw sectors of a CD, with headers and padding that are not MPEG's.
    if (position == 0 && bytes.starts_with("RIFF")) return Unit::last();
    const unsigned code = byte_at(bytes, 3);
    if (bytes.size() < 4 && may_start_with(bytes, start_code)) return ended_ ? Unit::junk() : Unit{4};
    if (!bytes.starts_with(start_code) || code < end) return between_units(bytes, position);
    ended_ = code == end;
    in_empty_pack_ = code == pack;
    started_ = true;
    if (code == end) return {4};
    if (code != pack) return {6 + big_endian(bytes, 4, 2)};
    const bool mpeg2 = byte_at(bytes, 4) >> 6 == 1;
    return {mpeg2 ? 14 + (big_endian(bytes, 13, 1) & 7) : 12};
  }

  bool expects_more(std::int64_t /*position*/) const override { return in_empty_pack_; }
  bool is_complete(std::int64_t /*position*/) const override { return ended_; }

 private:
  Unit between_units(std::string_view bytes, std::int64_t position) const {
    const auto zeros = static_cast<std::int64_t>(leading_zeros(bytes));
    const std::int64_t to_sector = video_cd_sector - (position % video_cd_sector);
    constexpr std::int64_t video_cd_padding = 20;
    if (zeros >= to_sector && (to_sector == video_cd_sector || to_sector == video_cd_padding)) return {to_sector};
    const std::size_t next = std::min(bytes.find(start_code, 1), bytes.size());
    if (!ended_ && has_zero_run(bytes.substr(0, std::min(next, 2 * long_zero_run))))
      return started_ ? Unit::junk() : Unit::broken();
    // Zeros that lead up to a unit are stuffing.
    if (!ended_ && started_ && zeros > 4 && static_cast<std::int64_t>(next) > zeros) return Unit::junk();
    // A start code may straddle the end of these bytes.
    return {static_cast<std::int64_t>(next == lookahead() ? next - 2 : next)};
  }

  bool started_ = false;
  bool in_empty_pack_ = false;
  bool ended_ = false;
};

}

std::unique_ptr<ContainerFraming> mpeg_ps_framing() { return std::make_unique<MpegPs>(); }

}
