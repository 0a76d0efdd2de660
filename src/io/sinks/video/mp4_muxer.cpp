// An ordinary MP4 has its index last, so a recording that is cut off cannot be played. A fragmented one can, but
// players seek badly in it. So a file grows as a fragmented MP4, and becomes an ordinary one without moving any frame:
//
//   unfinished:  ftyp  free  moov  moof mdat free  moof mdat free  ...
//   finished:    ftyp  mdat(the same bytes, of which only the samples matter now)  moov
//
// Each `moof mdat` is a second of video, and the `free` after it holds that second's sound. Two of FFmpeg's muxers see
// every video packet. One makes the fragments. The other is told where its copy of the samples lies in those, and makes
// the final index. FFmpeg 7.1 has this layout as `hybrid_fragmented`.
#include <vector>

#include "core/fail.hpp"
#include "io/sinks/video/muxer.hpp"
#include "io/sources/orientation_tags.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

namespace skerry::io {
namespace {

constexpr std::int64_t most_held_bytes = 16 << 20;

/// A box starts with its size and its type. With a size of 1, the true size follows in 64 bits.
constexpr std::int64_t short_header = 8;
constexpr std::int64_t long_header = 16;

std::int64_t first_box_size(std::string_view boxes) { return AV_RB32(boxes.data()); }

std::string box_header(std::string_view type, std::int64_t size) {
  std::string header(long_header, '\0');
  AV_WB32(header.data(), 1);
  header.replace(4, type.size(), type);
  AV_WB64(header.data() + short_header, size);
  return header;
}

std::map<std::string, std::string> options_with(const std::string& flags) {
  // The default clock for edit lists ticks in milliseconds, and a track that starts late would be moved.
  return {{"movflags", flags}, {"movie_timescale", "90000"}};
}

/// For a file, `main_` makes the final index; for a pipe, everything.
class Mp4Muxer : public Muxer {
 public:
  explicit Mp4Muxer(const std::string& path) : Muxer(path, "mp4") {}

  void start() override;
  void finish() override;

 private:
  void write_packet(AVPacket& packet) override;
  bool is_fragment_due(const AVPacket& next) const;
  void write_fragment(const AVPacket* next);
  void write_sound();

  MemoryMuxer fragments_{"mp4"};

  /// Not written yet, in the units of `main_`.
  std::vector<PacketPtr> video_;
  std::vector<PacketPtr> sound_;
  std::int64_t held_bytes_ = 0;
  /// The offset in the file of the placeholder for the final `mdat` header.
  std::int64_t placeholder_ = 0;
};

void Mp4Muxer::start() {
  main_.start(options_with(seekable_ ? "0" : "frag_keyframe+delay_moov+default_base_moof"));
  const std::string header = main_.take();
  if (!seekable_) return append(header);

  const AVStream& video = main_.track(0);
  AVStream& copy = fragments_.add_track(video.time_base);
  copy.sample_aspect_ratio = video.sample_aspect_ratio;
  check(avcodec_parameters_copy(copy.codecpar, video.codecpar), "cannot write it");
  set_orientation(copy, orientation_of(video).value_or(Orientation{}));
  // Its trailer is never written, and it would remember each fragment for that.
  fragments_.start(options_with("frag_custom+empty_moov+default_base_moof+skip_trailer"));
  const std::string start = fragments_.take();

  placeholder_ = first_box_size(header);
  append(header.substr(0, placeholder_) + box_header("free", long_header) + start.substr(first_box_size(start)));
  held_since_ = steady_seconds();
}

void Mp4Muxer::write_packet(AVPacket& packet) {
  if (!seekable_) {
    main_.write_interleaved(packet);
    return append(main_.take());
  }
  const bool is_video = packet.stream_index == 0;
  if (is_video && is_fragment_due(packet)) write_fragment(&packet);
  if (held_bytes_ > most_held_bytes) write_fragment(nullptr);
  held_bytes_ += packet.size;
  const PacketPtr& held = (is_video ? video_ : sound_).emplace_back(allocated(av_packet_alloc()));
  av_packet_move_ref(held.get(), &packet);
}

bool Mp4Muxer::is_fragment_due(const AVPacket& next) const {
  if (video_.empty()) return false;
  const double length = static_cast<double>(next.dts - video_.front()->dts) * av_q2d(main_.track(0).time_base);
  return length >= flush_seconds || has_held_too_long();
}

/// `next` is the video packet that follows, if it is known.
void Mp4Muxer::write_fragment(const AVPacket* next) {
  if (!video_.empty()) {
    for (const PacketPtr& packet : video_) {
      const PacketPtr copy(allocated(av_packet_clone(packet.get())));
      // The next fragment starts where this one ends.
      if (next != nullptr && packet == video_.back())
        copy->duration = std::min<std::int64_t>(next->dts - copy->dts, INT_MAX - 1);
      av_packet_rescale_ts(copy.get(), main_.track(0).time_base, fragments_.track(0).time_base);
      fragments_.write(copy.get());
    }
    fragments_.write(nullptr);
    const std::string fragment = fragments_.take();
    const std::int64_t samples = first_box_size(fragment) + short_header;
    main_.move_to(size_ + samples);
    for (const PacketPtr& packet : video_) main_.write(packet.get());
    invariant(main_.take() == std::string_view(fragment).substr(samples));
    append_playable(fragment);
    video_.clear();
  }
  write_sound();
  held_bytes_ = 0;
}

void Mp4Muxer::write_sound() {
  if (sound_.empty()) return;
  main_.move_to(size_ + long_header);
  for (const PacketPtr& packet : sound_) main_.write(packet.get());
  const std::string samples = main_.take();
  append(box_header("free", long_header + std::ssize(samples)) + samples);
  sound_.clear();
}

void Mp4Muxer::finish() {
  if (seekable_) {
    write_fragment(nullptr);
    main_.move_to(size_);
  }
  const std::int64_t index = size_;
  main_.finish();
  append(main_.take());
  if (seekable_) {
    file_.overwrite(placeholder_, box_header("mdat", index - placeholder_));
    playable_ = size_;
  }
  file_.commit();
}

}

std::unique_ptr<Muxer> mp4_muxer(const std::string& path) { return std::make_unique<Mp4Muxer>(path); }

}
