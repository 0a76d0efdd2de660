// Matroska and WebM grow by whole clusters, and play without their index. Finishing appends that, and fills in the
// length at the front.
#include "core/fail.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/sinks/video/muxer.hpp"

namespace skerry::io {
namespace {

class MatroskaMuxer : public Muxer {
 public:
  MatroskaMuxer(const std::string& path, const char* format) : Muxer(path, format) {}

  void start() override {
    // `write_packet` leaves out the sound before the start, so a stated delay would make readers skip as much again.
    for (int index = 0; index < main_.track_count(); ++index)
      if (AVCodecParameters& codec = *main_.track(index).codecpar; codec.codec_id != AV_CODEC_ID_OPUS)
        codec.initial_padding = 0;
    main_.start({{"cluster_time_limit", fmt::format("{:.0f}", 1000 * flush_seconds)},
                 {"default_mode", "infer"},
                 {"live", seekable_ ? "0" : "1"}});
    append(main_.take());
    held_since_ = steady_seconds();
  }

  void finish() override {
    main_.finish();
    append_clusters();
    for (const MemoryMuxer::Patch& patch : main_.patches()) file_.overwrite(patch.offset, patch.bytes);
    file_.commit();
  }

 private:
  void write_packet(AVPacket& packet) override {
    const AVStream& track = main_.track(packet.stream_index);
    const AVCodecParameters& codec = *track.codecpar;
    // Readers take Opus's delay off each time.
    const std::int64_t delay = codec.codec_id == AV_CODEC_ID_OPUS
                                   ? av_rescale_q(codec.initial_padding, {1, codec.sample_rate}, track.time_base)
                                   : 0;
    // There is no edit list to hide sound from before the start, and FFmpeg would make room by moving every frame.
    if (packet.pts + delay < 0) return;
    if (!matroska_adds_codec_delay && codec.codec_type == AVMEDIA_TYPE_AUDIO) packet.dts = packet.pts += delay;
    // FFmpeg would write a second header of AAC over what follows the first.
    av_packet_shrink_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, 0);
    main_.write_interleaved(packet);
    append_clusters();
    if (!has_held_too_long()) return;
    main_.write(nullptr);
    append_clusters();
  }

  void append_clusters() {
    if (const std::string clusters = main_.take(); !clusters.empty()) append_playable(clusters);
  }
};

}

std::unique_ptr<Muxer> matroska_muxer(const std::string& path) {
  return std::make_unique<MatroskaMuxer>(path, "matroska");
}

std::unique_ptr<Muxer> webm_muxer(const std::string& path) { return std::make_unique<MatroskaMuxer>(path, "webm"); }

}
