// AVI is a tree of chunks, each a name, a 32-bit size and its contents, padded to an even length. RIFF and LIST chunks
// hold others. Beyond 1 GB, OpenDML adds further RIFF chunks, and lists their indexes in the header.

#include <fmt/core.h>

#include <string>

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

/// A track's chunks are named by its number, as in "00dc".
bool is_track_chunk(std::string_view name) {
  return std::ranges::all_of(name.substr(0, 2), [](char c) { return c >= '0' && c <= '9'; });
}

class Avi : public ContainerFraming {
 public:
  explicit Avi(int video_track) : frame_name_(fmt::format("{:02}d", video_track)) {}

  std::size_t lookahead() const override { return 8 << 10; }

  Unit next(std::string_view bytes, std::int64_t position) override {
    constexpr std::int64_t header = 8;
    // Some writers leave out the padding.
    if (position % 2 != 0 && !is_chunk(bytes, position)) return {1};
    if (!is_chunk(bytes, position)) return Unit::junk();
    const std::string_view name = bytes.substr(0, 4);
    const std::int64_t size = little_endian(bytes, 4, 4);
    // A writer that could not go back leaves the size open. Some count the header in it.
    if (name == "RIFF" && size != 0 && size != UINT32_MAX) stated_end_ = std::max(stated_end_, position + size);
    // An empty chunk stands for a dropped frame.
    if (name.starts_with(frame_name_) && size > 0) ++packets_;
    if (name == "indx") note_indexes(slice(bytes, header, size));
    const std::string_view kind = slice(bytes, header, 4);
    const bool descend = kind == "hdrl" || kind == "strl" || kind == "movi" || kind == "rec ";
    return {name == "RIFF" || (name == "LIST" && descend) ? header + 4 : header + size};
  }

  std::int64_t packets() const override { return packets_; }

 private:
  bool is_chunk(std::string_view bytes, std::int64_t position) const {
    const std::string_view name = bytes.substr(0, 4);
    if (!is_printable(name)) return false;
    if (is_track_chunk(name) || may_start_with(name, "RIFF") || name == "LIST" || name == "JUNK") return true;
    // Any other name might be the text of a tag.
    return position % 2 == 0 && !is_complete(position) && byte_at(bytes, 7) < ' ';
  }

  void note_indexes(std::string_view contents) {
    constexpr std::size_t entry_size = 16;
    const bool lists_indexes = byte_at(contents, 3) == 0;
    const std::int64_t count = little_endian(contents, 4, 4);
    if (lists_indexes && count > 0)
      stated_end_ = std::max(stated_end_, little_endian(contents, 24 + ((count - 1) * entry_size), 8) + 1);
  }

  std::string frame_name_;
  std::int64_t packets_ = 0;
};

}

std::unique_ptr<ContainerFraming> avi_framing(int video_track) { return std::make_unique<Avi>(video_track); }

}
