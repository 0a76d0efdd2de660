// Motion JPEG over HTTP, as cheap cameras send it: with the boundary after a part, or another than was announced, or
// none; with a wrong length, or none. FFmpeg's reader gives up at these. So the pictures are found by their own
// markers, and handed to it as a stream in good order. The headers serve only to notice a part that holds no picture.
#pragma once

#include "io/live/byte_source.hpp"

namespace skerry::io {

class MjpegParts : public ByteSource {
 public:
  /// Whether a reply of this type, which begins so, is such a stream.
  static bool recognizes(std::string_view content_type, std::string_view start);

  explicit MjpegParts(AVIOContext& input) : input_(input) {}

  int read(std::uint8_t* buffer, int size) override;

 private:
  bool find_part();
  void read_picture();
  /// Negative at the end.
  int next_byte();

  AVIOContext& input_;
  /// How much of a part's header the last bytes match. The stream begins at the start of a line.
  std::size_t matched_ = 1;
  std::int64_t headers_ = 0;
  /// Whether a header has come, and nothing has been given for it yet.
  bool part_is_due_ = false;
  std::string picture_;
  /// The part that FFmpeg is reading, and how far it has got.
  std::string part_;
  std::size_t given_ = 0;
};

}
