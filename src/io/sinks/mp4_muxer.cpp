#include "io/sinks/mp4_muxer.hpp"

#include <cerrno>

#include "skerry/error.hpp"

namespace skerry::io {

template <class Action>
int Mp4Muxer::guarded(const Action& action) {
  try {
    action();
    return 0;
  } catch (const Error&) {
    file_error_ = std::current_exception();
    return AVERROR(EIO);
  }
}

Mp4Muxer::Mp4Muxer(const std::string& path) : file_(path) {
  const auto on_write = [](void* self, std::uint8_t* bytes, int size) {
    auto& muxer = *static_cast<Mp4Muxer*>(self);
    return muxer.guarded([&] { muxer.file_.write(std::as_bytes(std::span(bytes, size))); });
  };
  const auto on_seek = [](void* self, std::int64_t offset, int whence) -> std::int64_t {
    auto& muxer = *static_cast<Mp4Muxer*>(self);
    return whence == SEEK_SET && muxer.guarded([&] { muxer.file_.seek(offset); }) == 0 ? offset : AVERROR(EIO);
  };
  clear_log();
  stream_ = byte_stream(this, nullptr, on_write, file_.seekable() ? +on_seek : nullptr);
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, "mp4", nullptr), "cannot write MP4");
  context_.reset(context);
  context_->pb = stream_.get();
}

bool Mp4Muxer::accepts(const AVCodecParameters& sound) {
  constexpr int lowest_mp3_rate = 16000;
  const AVCodecID codec = sound.codec_id;
  if (codec == AV_CODEC_ID_MP3) return sound.sample_rate >= lowest_mp3_rate;
  return codec == AV_CODEC_ID_AAC || codec == AV_CODEC_ID_AC3 || codec == AV_CODEC_ID_EAC3 ||
         codec == AV_CODEC_ID_OPUS || codec == AV_CODEC_ID_ALAC;
}

AVStream& Mp4Muxer::add_track(AVRational time_base) {
  AVStream& track = *allocated(avformat_new_stream(context_.get(), nullptr));
  track.time_base = time_base;
  return track;
}

void Mp4Muxer::start() {
  // The default clock for edit lists ticks in milliseconds, and a track that starts late would be moved.
  Dictionary options({{"movflags", file_.seekable() ? "0" : "frag_keyframe+delay_moov+default_base_moof"},
                      {"movie_timescale", "90000"}});
  check_file(avformat_write_header(context_.get(), options.get()));
}

void Mp4Muxer::write(AVPacket& packet, AVRational time_base, const AVStream& track) {
  av_packet_rescale_ts(&packet, time_base, track.time_base);
  packet.stream_index = track.index;
  clear_log();
  check_file(av_interleaved_write_frame(context_.get(), &packet));
}

void Mp4Muxer::finish() {
  clear_log();
  check_file(av_write_trailer(context_.get()));
  // The owner of a byte stream flushes it.
  avio_flush(stream_.get());
  check_file(stream_->error);
  file_.commit();
}

void Mp4Muxer::check_file(int status) const {
  if (file_error_) std::rethrow_exception(file_error_);
  check(status, "cannot write it");
}

}
