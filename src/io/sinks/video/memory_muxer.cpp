#include "io/sinks/video/memory_muxer.hpp"

#include <cerrno>
#include <utility>

namespace skerry::io {
namespace {

constexpr const char* cannot_write = "cannot write it";

}

MemoryMuxer::MemoryMuxer(const char* format) {
  const auto write = [](void* self, const std::uint8_t* bytes, int size) {
    return static_cast<MemoryMuxer*>(self)->on_write(
        {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)});
  };
  const auto seek = [](void* self, std::int64_t offset, int whence) -> std::int64_t {
    if (whence != SEEK_SET) return AVERROR(EINVAL);
    static_cast<MemoryMuxer*>(self)->position_ = offset;
    return offset;
  };
  clear_log();
  stream_ = byte_stream(this, nullptr, write, seek);
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, format, nullptr), cannot_write);
  context_.reset(context);
  context_->pb = stream_.get();
}

int MemoryMuxer::on_write(std::string_view bytes) noexcept {
  try {
    if (position_ >= base_) {
      bytes_.replace(position_ - base_, bytes.size(), bytes);
    } else {
      patches_.push_back({position_, std::string(bytes)});
    }
    position_ += std::ssize(bytes);
    return 0;
  } catch (const std::exception&) {
    return AVERROR(ENOMEM);
  }
}

AVStream& MemoryMuxer::add_track(AVRational time_base) {
  AVStream& track = *allocated(avformat_new_stream(context_.get(), nullptr));
  track.time_base = time_base;
  return track;
}

void MemoryMuxer::start(const std::map<std::string, std::string>& options) {
  Dictionary dictionary(options);
  check(avformat_write_header(context_.get(), dictionary.get()), cannot_write);
}

void MemoryMuxer::write(AVPacket* packet) {
  clear_log();
  const bool is_sound = packet != nullptr && track(packet->stream_index).codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
  const int status = av_write_frame(context_.get(), packet);
  // MP4 reads the headers of some sound. A damaged packet is left out, as a player would.
  if (!is_sound || (status != AVERROR_INVALIDDATA && status != AVERROR_PATCHWELCOME)) check(status, cannot_write);
}

void MemoryMuxer::write_interleaved(AVPacket& packet) {
  clear_log();
  check(av_interleaved_write_frame(context_.get(), &packet), cannot_write);
}

void MemoryMuxer::finish() {
  clear_log();
  check(av_write_trailer(context_.get()), cannot_write);
}

std::string MemoryMuxer::take() {
  avio_flush(stream_.get());
  check(stream_->error, cannot_write);
  base_ += std::ssize(bytes_);
  return std::exchange(bytes_, {});
}

void MemoryMuxer::move_to(std::int64_t offset) {
  base_ = offset;
  if (avio_seek(stream_.get(), offset, SEEK_SET) < 0) check(AVERROR(EIO), cannot_write);
}

}
