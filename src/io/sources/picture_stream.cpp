#include "io/sources/picture_stream.hpp"

#include <utility>

#include "io/paths.hpp"
#include "io/pictures/loss_notes.hpp"
#include "io/sources/picture_source.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {
namespace {

AVCodecID codec_of(const AVFormatContext& context) { return context.streams[0]->codecpar->codec_id; }

/// GIF's parser finds frames, not files.
AVCodecParserContext* parser_for(const Demuxer& demuxer) {
  const AVCodecID codec = codec_of(demuxer.context());
  return demuxer.is_regular_file() || codec == AV_CODEC_ID_GIF || codec == AV_CODEC_ID_NONE ? nullptr
                                                                                            : av_parser_init(codec);
}

}

const AVInputFormat* reader_of_pictures(std::string_view start) {
  const OpenDecoder decoder = decoder_by_signature(start.substr(0, signature_bytes));
  // Only a longer look tells a JPEG from a video of them.
  return decoder != nullptr && decoder != open_jpeg ? av_find_input_format("image2pipe") : nullptr;
}

const AVInputFormat* reader_of_pictures(AVIOContext& bytes) {
  std::array<std::uint8_t, signature_bytes> start{};
  const std::int64_t position = avio_tell(&bytes);
  const int count = avio_read(&bytes, start.data(), start.size());
  if (count <= 0) return nullptr;
  check(static_cast<int>(avio_seek(&bytes, position, SEEK_SET)), "cannot read it");
  return reader_of_pictures(as_text(start.data(), count));
}

bool is_picture_stream(const AVFormatContext& context, const std::string& address, bool live) {
  if (!reads_pictures(*context.iformat) || context.pb == nullptr) return false;
  return codec_of(context) != AV_CODEC_ID_MJPEG || !(live || is_mjpeg(extension_of(address)));
}

PictureStream::PictureStream(const Demuxer& demuxer, const std::string& address, OpenOptions options)
    : stream_(demuxer.context().pb),
      name_(address == "-" ? "standard input" : without_passwords(address)),
      options_(std::move(options)),
      parser_(parser_for(demuxer), av_parser_close) {
  options_.note = LossNotes().said_once(options_.note);
  parsed_codec_->codec_id = codec_of(demuxer.context());
}

std::optional<DecodedFrame> PictureStream::next(std::string& damage) {
  while (true) {
    if (!decoder_ || next_in_file_ == decoder_->count()) {
      decoder_.reset();
      file_ = PictureBytes::in_memory(next_file(), extension_of(name_));
      if (file_->size() == 0) return std::nullopt;
    }
    try {
      return decode();
    } catch (const Error& error) {
      if (damage.empty()) damage = error.what();
      ++undecodable_;
      // A lone file's own cause says more than that it is damaged.
      if (frames_ == 0 && ended_ && unread_.empty()) throw;
      decoder_.reset();
    }
  }
}

DecodedFrame PictureStream::decode() {
  if (!decoder_) {
    const OpenDecoder open = decoder_by_signature(file_->at(0, signature_bytes));
    const DecodeOptions decoding{.upright = options_.upright, .threads = codec_threads(options_.threads)};
    decoder_ = (open != nullptr ? open : open_with_ffmpeg)(*file_, decoding);
    next_in_file_ = 0;
  }
  const Picture picture = decoder_->decode(next_in_file_++);
  const double time = rounded_time(elapsed_);
  elapsed_ += decoder_->rate() > 0 ? picture.duration : 1 / default_rate;
  // It travels inside an empty frame of FFmpeg's, as far as a video's pixels do.
  FramePtr carrier(allocated(av_frame_alloc()));
  auto* frame = new Frame(frame_of(picture, options_, name_));
  const auto release = [](void* held, std::uint8_t* /*data*/) { delete static_cast<Frame*>(held); };
  carrier->opaque_ref = allocated(av_buffer_create(nullptr, 0, release, frame, AV_BUFFER_FLAG_READONLY));
  return {std::move(carrier), frames_++, time, true, std::exchange(undecodable_, 0)};
}

void PictureStream::import(const AVFrame& pixels, Frame& frame) {
  const Frame& held = *static_cast<const Frame*>(av_buffer_get_opaque(pixels.opaque_ref));
  frame.data = held.data;
  frame.tags = held.tags;
}

void PictureStream::read_more() {
  constexpr int piece = 1 << 16;
  const std::size_t size = unread_.size();
  check_picture_bytes(std::ssize(unread_));
  unread_.resize(size + piece);
  const int count = avio_read_partial(stream_, reinterpret_cast<std::uint8_t*>(&unread_[size]), piece);
  unread_.resize(size + std::max(count, 0));
  ended_ = count < 0;
  if (count != AVERROR_EOF) check(count, "cannot read it");
}

std::string PictureStream::next_file() {
  if (!parser_) {
    while (!ended_) read_more();
    return std::exchange(unread_, {});
  }
  for (std::int64_t parsed = 0;; check_picture_bytes(parsed)) {
    while (unread_.empty() && !ended_) read_more();
    const auto size = static_cast<int>(unread_.size());
    unread_.append(AV_INPUT_BUFFER_PADDING_SIZE, '\0');
    std::uint8_t* found = nullptr;
    int found_size = 0;
    const int used = av_parser_parse2(parser_.get(), parsed_codec_.get(), &found, &found_size, unsigned_data(unread_),
                                      size, AV_NOPTS_VALUE, AV_NOPTS_VALUE, 0);
    std::string file(as_text(found, found_size));
    unread_ = unread_.substr(used, size - used);
    parsed += used;
    // Given no bytes, the parser hands over what it has left.
    if (!file.empty() || size == 0) return file;
  }
}

}
