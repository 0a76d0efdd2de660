// FLV is a header and then tags. Each has a type, a 24-bit size and a time, and is followed by its own length.

#include <bit>
#include <optional>

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

using namespace std::string_view_literals;

/// The number that the metadata gives under this key, which starts with its own length. Otherwise 0.
double metadata_number(std::string_view tag, std::string_view key) {
  const std::size_t found = tag.find(key);
  if (found == std::string_view::npos || byte_at(tag, found + key.size()) != 0) return 0;
  const std::size_t at = found + key.size() + 1;
  const auto half = [&](std::size_t offset) { return static_cast<std::uint64_t>(big_endian(tag, at + offset, 4)); };
  return std::bit_cast<double>((half(0) << 32) | half(4));
}

class Flv : public ContainerFraming {
 public:
  std::size_t lookahead() const override { return 2 << 10; }

  Unit next(std::string_view bytes, std::int64_t position) override {
    enum Type : std::uint8_t { audio = 8, video = 9, newer_script = 15, script = 18 };
    constexpr std::int64_t header = 11;
    if (tag_size_) return length_after_tag(bytes);
    if (bytes.starts_with("FLV")) return {big_endian(bytes, 5, 4) + 4};
    const unsigned type = bits_at(bytes, 3, 5);
    const bool known = type == audio || type == video || type == script || type == newer_script;
    // The stream's number should be 0, and is small in a dump of RTMP.
    if (!known || (big_endian(bytes, 8, 3) & 0xf0f0f0) != 0) return Unit::junk();
    const std::int64_t length = header + big_endian(bytes, 1, 3);
    if (type == script && !has_lengths_) note_metadata(bytes.substr(0, length), position);
    tag_size_ = length - header;
    return {length};
  }

 private:
  /// Writers disagree on which headers it counts, and some always leave it 0.
  Unit length_after_tag(std::string_view bytes) {
    const bool stated = big_endian(bytes, 0, 4) >= std::max<std::int64_t>(*tag_size_, 1);
    tag_size_.reset();
    if (has_lengths_ && !stated && bytes.size() >= 4) return Unit::broken();
    has_lengths_ |= stated;
    return {4};
  }

  void note_metadata(std::string_view tag, std::int64_t position) {
    const double size = metadata_number(tag, "\0\10filesize"sv);
    // A live stream states no duration, and for its size 0 or the largest number.
    const bool live = !(metadata_number(tag, "\0\10duration"sv) > 0) || size == INT32_MAX;
    if (!live && size > static_cast<double>(position) && size < static_cast<double>(largest_field))
      stated_end_ = static_cast<std::int64_t>(size);
  }

  /// Of the tag whose length comes next.
  std::optional<std::int64_t> tag_size_;
  bool has_lengths_ = false;
};

}

std::unique_ptr<ContainerFraming> flv_framing() { return std::make_unique<Flv>(); }

}
