// IVF is a header and then frames, each after its size and its time. The header states a length, which some writers
// count in frames and others in ticks of the clock.

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

class Ivf : public ContainerFraming {
 public:
  Unit next(std::string_view bytes, std::int64_t position) override {
    constexpr std::int64_t file_header = 32;
    constexpr std::int64_t frame_header = 12;
    if (position == 0) {
      length_ = little_endian(bytes, 24, 4);
      if (length_ == UINT32_MAX) length_ = 0;
      return {file_header};
    }
    const std::int64_t size = little_endian(bytes, 0, 4);
    const std::int64_t time = little_endian(bytes, 4, 8);
    // A tag's text would pass for a frame of more than 512 MB, or for a time that no clock reaches.
    const bool is_text = byte_at(bytes, 3) >= ' ' || (frames_ > 0 && time == largest_field && time_ != largest_field);
    if (is_text || (size == 0 && time == 0 && frames_ > 0)) return Unit::junk();
    if (frames_++ == 0) first_time_ = time_ = time;
    longest_step_ = std::max(longest_step_, time - time_);
    time_ = time;
    return {frame_header + size};
  }

  bool expects_more(std::int64_t /*position*/) const override {
    // The last frame's duration is not stored. The half is for rounding.
    return frames_ < length_ && time_ - first_time_ + longest_step_ + (longest_step_ / 2) < length_;
  }

  bool is_complete(std::int64_t /*position*/) const override { return frames_ == length_; }

 private:
  std::int64_t length_ = 0;
  std::int64_t frames_ = 0;
  std::int64_t first_time_ = 0;
  std::int64_t time_ = 0;
  std::int64_t longest_step_ = 0;
};

}

std::unique_ptr<ContainerFraming> ivf_framing() { return std::make_unique<Ivf>(); }

}
