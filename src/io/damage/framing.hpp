// Every container is a chain of units (boxes, elements, chunks, tags, packets or pages), each of which states its own
// length. A cut leaves a unit unfinished, and a zeroed sector that swallows a frame breaks the chain. FFmpeg takes the
// one for the end and skips the other, often without a word, so `FramingWalk` follows the chain beside it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace skerry::io {

struct Unit {
  enum class Kind : std::uint8_t {
    sound,
    /// No unit starts here. That may be damage, or a tag at the end of the file.
    junk,
    /// It is certainly damaged.
    broken,
    /// Nothing from here on needs checking.
    last,
  };

  static Unit junk() { return {.kind = Kind::junk}; }
  static Unit broken() { return {.kind = Kind::broken}; }
  static Unit last() { return {.kind = Kind::last}; }

  /// The distance to the next unit. For one whose children are to be walked, that is the length of its header.
  std::int64_t length = 0;
  Kind kind = Kind::sound;
};

/// One container's rules.
class ContainerFraming {
 public:
  virtual ~ContainerFraming() = default;

  /// How many bytes `next` needs to see.
  virtual std::size_t lookahead() const { return 1024; }
  /// Reads the unit at `position`. `bytes` start there, and are fewer than `lookahead` only at the end of the file.
  virtual Unit next(std::string_view bytes, std::int64_t position) = 0;
  /// Whether the units so far promise more than a file that ends at `position` holds.
  virtual bool expects_more(std::int64_t position) const { return position < stated_end_; }
  /// Whether they say that the video ends by `position`, so that anything may follow.
  virtual bool is_complete(std::int64_t position) const { return stated_end_ > 0 && position >= stated_end_; }
  /// How many packets of video the units so far hold, at least.
  virtual std::int64_t packets() const { return 0; }

 protected:
  /// Where the headers say that the file ends, or 0.
  std::int64_t stated_end_ = 0;
};

std::unique_ptr<ContainerFraming> asf_framing();
std::unique_ptr<ContainerFraming> avi_framing(int video_track);
std::unique_ptr<ContainerFraming> dv_framing();
std::unique_ptr<ContainerFraming> flv_framing();
std::unique_ptr<ContainerFraming> ivf_framing();
std::unique_ptr<ContainerFraming> matroska_framing();
std::unique_ptr<ContainerFraming> mp4_framing();
std::unique_ptr<ContainerFraming> mpeg_ps_framing();
std::unique_ptr<ContainerFraming> mpeg_ts_framing(unsigned video_pid);
std::unique_ptr<ContainerFraming> mxf_framing();
std::unique_ptr<ContainerFraming> obu_framing();
std::unique_ptr<ContainerFraming> ogg_framing();
std::unique_ptr<ContainerFraming> y4m_framing(std::int64_t frame_bytes);

}
