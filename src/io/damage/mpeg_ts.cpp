// MPEG-TS is packets of 188 bytes that start with 0x47. M2TS puts 4 bytes before each, and DVB may put 16 after it. A
// counter of 4 bits runs through the packets of each track, and shows where some are missing. It also jumps at the seam
// of two joined recordings, which the clock tells from a loss.

#include <array>
#include <optional>

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

constexpr unsigned sync_byte = 0x47;
constexpr std::size_t plain_size = 188;
constexpr std::int64_t ticks_per_second = 90'000;

/// When the frame that starts with this PES header is decoded.
std::optional<std::int64_t> decoding_time(std::string_view header) {
  const unsigned stamps = byte_at(header, 7) >> 6;
  const std::size_t at = stamps == 0b11 ? 14 : 9;
  if (big_endian(header, 0, 3) != 1 || stamps < 0b10 || header.size() < at + 5) return std::nullopt;
  return ((big_endian(header, at, 1) >> 1 & 7) << 30) | (big_endian(header, at + 1, 2) >> 1 << 15) |
         (big_endian(header, at + 3, 2) >> 1);
}

class MpegTs : public ContainerFraming {
 public:
  explicit MpegTs(unsigned video_pid) : video_pid_(video_pid) {}

  std::size_t lookahead() const override { return 2 << 10; }

  Unit next(std::string_view bytes, std::int64_t /*position*/) override {
    if (size_ == 0) return find_start(bytes);
    if (bytes.size() > prefix_ && byte_at(bytes, prefix_) != sync_byte) return Unit::junk();
    if (bytes.size() >= size_ && shows_loss(bytes.substr(prefix_, plain_size))) return Unit::broken();
    return {static_cast<std::int64_t>(size_)};
  }

  bool expects_more(std::int64_t /*position*/) const override {
    return jump_ == Jump::within_frame || ending_.is_new();
  }

 private:
  /// Where the counter has jumped since the last frame's start.
  enum class Jump : std::uint8_t { none, restart, between_frames, within_frame };

  /// A recording may start within a packet, or with its recorder's own header. FFmpeg's idea of the packets' size
  /// cannot be used, since junk at the file's end changes it.
  Unit find_start(std::string_view bytes) {
    constexpr std::array sizes{plain_size, plain_size + 4, plain_size + 16};
    for (std::size_t at = 0; at < sizes.back(); ++at) {
      for (const std::size_t size : sizes) {
        prefix_ = size == plain_size + 4 ? 4 : 0;
        const auto in_step = [&](std::size_t i) { return byte_at(bytes, at + prefix_ + (i * size)) == sync_byte; };
        if (!in_step(0) || !in_step(1) || !in_step(2)) continue;
        size_ = size;
        return {static_cast<std::int64_t>(at)};
      }
    }
    if (has_zero_run(bytes.substr(0, sizes.back() + long_zero_run))) return Unit::broken();
    return {static_cast<std::int64_t>(std::min(sizes.back(), bytes.size()))};
  }

  bool shows_loss(std::string_view packet) {
    const auto pid = static_cast<unsigned>(big_endian(packet, 1, 2) & 0x1fff);
    after_table_ |= pid == 0;
    const unsigned flags = byte_at(packet, 3);
    const bool has_adaptation = (flags & 0x20) != 0;
    const bool has_payload = (flags & 0x10) != 0;
    const bool is_blank = !has_adaptation && !has_payload;
    if (pid == video_pid_ || is_blank) ending_.note(ends_in_zeros(packet));
    if (pid != video_pid_) return false;
    const bool marked_as_bad = (byte_at(packet, 1) & 0x80) != 0;
    if (marked_as_bad) return time_.has_value();
    const bool announces_jump = has_adaptation && byte_at(packet, 4) > 0 && (byte_at(packet, 5) & 0x80) != 0;
    if (announces_jump) counter_.reset();
    if (!has_payload) return false;

    const bool starts_frame = (byte_at(packet, 1) & 0x40) != 0;
    const unsigned counter = flags & 15;
    // A packet may be sent twice.
    if (counter_ && counter != *counter_ && counter != (*counter_ + 1) % 16) {
      const Jump at_start = counter == 0 && after_table_ ? Jump::restart : Jump::between_frames;
      jump_ = std::max(jump_, starts_frame ? at_start : Jump::within_frame);
    }
    counter_ = counter;
    after_table_ = false;
    if (!starts_frame) return false;
    const std::optional<std::int64_t> time = decoding_time(slice(packet, has_adaptation ? 5 + byte_at(packet, 4) : 4));
    return time && was_loss(*time);
  }

  /// Judges the counter's jump, if any, by the time of the frame after it.
  bool was_loss(std::int64_t time) {
    constexpr std::int64_t longest_dropout = 10 * ticks_per_second;
    const std::int64_t step = time - time_.value_or(time);
    const bool clock_goes_on = step > 0 && step < longest_dropout;
    const bool skips_a_frame = step_ > 0 && 2 * step > 3 * step_;
    const bool lost = jump_ == Jump::within_frame || (jump_ == Jump::between_frames && skips_a_frame);
    time_ = time;
    step_ = step;
    jump_ = Jump::none;
    return lost && clock_goes_on;
  }

  unsigned video_pid_;
  /// Of a packet, once the first has been found.
  std::size_t size_ = 0;
  std::size_t prefix_ = 0;
  /// The table of programs, with which a recording starts, has come since the video's last packet.
  bool after_table_ = false;
  std::optional<unsigned> counter_;
  OddEnding ending_;
  Jump jump_ = Jump::none;
  std::optional<std::int64_t> time_;
  std::int64_t step_ = 0;
};

}

std::unique_ptr<ContainerFraming> mpeg_ts_framing(unsigned video_pid) { return std::make_unique<MpegTs>(video_pid); }

}
