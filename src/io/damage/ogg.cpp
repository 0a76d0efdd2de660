// Ogg is pages with checksums. Flags mark the first and the last page of each track.

#include <set>

extern "C" {
#include <libavutil/crc.h>
}

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

using namespace std::string_view_literals;

bool has_right_checksum(std::string_view page) {
  constexpr std::size_t checksum_at = 22;
  std::uint32_t sum = 0;
  for (const std::string_view part : {page.substr(0, checksum_at), "\0\0\0\0"sv, page.substr(checksum_at + 4)})
    sum =
        av_crc(av_crc_get_table(AV_CRC_32_IEEE), sum, reinterpret_cast<const std::uint8_t*>(part.data()), part.size());
  return sum == big_endian(page, checksum_at, 4);
}

class Ogg : public ContainerFraming {
 public:
  std::size_t lookahead() const override { return 64 << 10; }

  Unit next(std::string_view bytes, std::int64_t /*position*/) override {
    enum Flag : std::uint8_t { first_page = 2, last_page = 4 };
    if (!may_start_with(bytes, "OggS")) return Unit::junk();
    const std::size_t header = 27 + byte_at(bytes, 26);
    std::size_t length = header;
    for (std::size_t at = 27; at < header; ++at) length += byte_at(bytes, at);
    if (length <= bytes.size() && !has_right_checksum(bytes.substr(0, length))) return Unit::broken();

    const std::int64_t track = little_endian(bytes, 14, 4);
    const bool video = slice(bytes, header).starts_with("\x80theora") || slice(bytes, header).starts_with("OVP80");
    if ((byte_at(bytes, 5) & first_page) != 0 && video) open_videos_.insert(track);
    if ((byte_at(bytes, 5) & last_page) != 0) has_ended_one_ |= open_videos_.erase(track) > 0;
    return {static_cast<std::int64_t>(length)};
  }

  bool expects_more(std::int64_t /*position*/) const override { return !open_videos_.empty(); }
  bool is_complete(std::int64_t /*position*/) const override { return has_ended_one_ && open_videos_.empty(); }

 private:
  std::set<std::int64_t> open_videos_;
  bool has_ended_one_ = false;
};

}

std::unique_ptr<ContainerFraming> ogg_framing() { return std::make_unique<Ogg>(); }

}
