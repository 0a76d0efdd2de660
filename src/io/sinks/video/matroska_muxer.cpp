#include "io/sinks/video/matroska_muxer.hpp"

#include "core/fail.hpp"
#include "io/ffmpeg/interrupt.hpp"

namespace skerry::io {

void MatroskaMuxer::start() {
  main_.start({{"cluster_time_limit", fmt::format("{:.0f}", 1000 * flush_seconds)},
               {"default_mode", "infer"},
               {"live", seekable_ ? "0" : "1"}});
  append(main_.take());
  held_since_ = steady_seconds();
}

void MatroskaMuxer::write_packet(AVPacket& packet) {
  const AVStream& track = main_.track(packet.stream_index);
  const AVCodecParameters& codec = *track.codecpar;
  // Readers take Opus's delay off each time.
  const std::int64_t delay = codec.codec_id == AV_CODEC_ID_OPUS
                                 ? av_rescale_q(codec.initial_padding, {1, codec.sample_rate}, track.time_base)
                                 : 0;
  // There is no edit list to hide sound from before the start, and FFmpeg would make room by moving every frame.
  if (packet.pts + delay < 0) return;
  // Later versions add it themselves.
  if constexpr (LIBAVFORMAT_VERSION_MAJOR < 60) packet.dts = packet.pts += delay;
  // FFmpeg would write a second header of AAC over what follows the first.
  av_packet_shrink_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, 0);
  main_.write_interleaved(packet);
  append_clusters();
  // A camera's timestamps may run slow.
  if (steady_seconds() - held_since_ < flush_seconds) return;
  main_.write(nullptr);
  append_clusters();
}

void MatroskaMuxer::append_clusters() {
  const std::string clusters = main_.take();
  if (clusters.empty()) return;
  append(clusters);
  playable_ = size_;
  held_since_ = steady_seconds();
}

void MatroskaMuxer::finish() {
  main_.finish();
  append_clusters();
  for (const MemoryMuxer::Patch& patch : main_.patches()) file_.overwrite(patch.offset, patch.bytes);
  file_.commit();
}

}
