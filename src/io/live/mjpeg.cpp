#include "io/live/mjpeg.hpp"

#include <algorithm>
#include <utility>

#include "io/paths.hpp"

namespace skerry::io {
namespace {

/// In lower case, and without spaces.
constexpr std::string_view header = "\ncontent-type:image/";
constexpr std::string_view start_of_image = "\xff\xd8\xff";
constexpr int end_of_image = 0xd9;
constexpr std::size_t longest_headers = 512;
constexpr std::size_t largest_picture = 64 << 20;

/// Stuffing, restarts and fill bytes have none.
bool has_length(int marker) { return marker >= 0xc0 && marker != 0xff && (marker < 0xd0 || marker > end_of_image); }

}

bool MjpegParts::recognizes(std::string_view content_type, std::string_view start) {
  const std::size_t picture = start.find(start_of_image);
  if (lower_case(content_type).starts_with("multipart/") && picture != std::string_view::npos) return true;
  const std::string text = lower_case(start.substr(0, std::min({picture, start.find('\0'), longest_headers})));
  return text.find("content-type:") != std::string::npos && text.find("image/jp") != std::string::npos &&
         text.find('<') == std::string::npos;
}

int MjpegParts::read(std::uint8_t* buffer, int size) {
  if (given_ == part_.size()) {
    if (!find_part()) return input_.error < 0 ? input_.error : AVERROR_EOF;
    part_ =
        fmt::format("--part\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}", picture_.size(), picture_);
    given_ = 0;
  }
  const std::size_t count = part_.copy(reinterpret_cast<char*>(buffer), size, given_);
  given_ += count;
  return static_cast<int>(count);
}

int MjpegParts::next_byte() {
  const int byte = avio_r8(&input_);
  if (input_.eof_reached != 0) return -1;
  if (matched_ == 0 && byte != '\n') return byte;
  if (std::tolower(byte) == header[matched_]) {
    matched_ = (matched_ + 1) % header.size();
    if (matched_ == 0) ++headers_;
  } else if (byte != ' ') {
    matched_ = byte == '\n' ? 1 : 0;
  }
  return byte;
}

/// A part without a picture gives a few bytes that do not decode, and so is counted as any other such frame is.
bool MjpegParts::find_part() {
  // A picture with nothing before it, in a stream of parts, is a thumbnail that trails the last.
  bool separated = part_is_due_ || headers_ == 0;
  std::size_t binary_bytes = 0;
  std::uint32_t last = 0;
  for (;;) {
    const std::int64_t headers = headers_;
    const int byte = next_byte();
    if (byte < 0) return false;
    last = (last << 8) | byte;
    const bool begins_part = headers_ > headers;
    separated = separated || begins_part || (last & 0xffffff) == 0x0a2d2d;  // "\n--"
    if (separated && (last & 0xffffff) == 0xffd8ff) {
      read_picture();
      return true;
    }
    if (begins_part) binary_bytes = 0;
    if (std::isprint(byte) == 0) ++binary_bytes;
    const bool is_empty = part_is_due_ && (begins_part || binary_bytes > longest_headers);
    part_is_due_ = begins_part || (part_is_due_ && !is_empty);
    if (is_empty) {
      picture_.assign(8, '\0');
      return true;
    }
  }
}

/// One that is cut short ends at the next part's header.
void MjpegParts::read_picture() {
  const std::int64_t headers = headers_;
  const auto take = [&] {
    const int byte = headers_ == headers && picture_.size() < largest_picture ? next_byte() : -1;
    if (byte >= 0) picture_.push_back(static_cast<char>(byte));
    return byte;
  };
  picture_ = start_of_image;
  for (int last = 0xff, byte = take(); byte >= 0; last = std::exchange(byte, take())) {
    if (last != 0xff) continue;
    if (byte == end_of_image) break;
    if (!has_length(byte)) continue;
    // A segment may hold a whole thumbnail.
    const int high = take();
    for (int left = (high * 256) + take() - 2; left > 0 && take() >= 0;) --left;
  }
  part_is_due_ = headers_ > headers;
}

}
