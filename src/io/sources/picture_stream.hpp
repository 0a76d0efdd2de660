// Pictures from a pipe or a URL. FFmpeg fetches the bytes and finds where each file ends, and the decoders of
// io/pictures do the rest, so that a picture is the same from anywhere.
#pragma once

#include "io/ffmpeg/demuxer.hpp"
#include "io/pictures/decoder.hpp"
#include "io/sources/decoded_frame.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// Before FFmpeg guesses: if the bytes start as a picture does, the reader that leaves them unread. Otherwise null.
const AVInputFormat* reader_of_pictures(std::string_view start);
const AVInputFormat* reader_of_pictures(AVIOContext& bytes);
/// Whether what FFmpeg has just opened is for a `PictureStream`. A camera's JPEGs and a `.mjpeg` are video.
bool is_picture_stream(const AVFormatContext& context, const std::string& address, bool live);

class PictureStream {
 public:
  PictureStream(const Demuxer& demuxer, const std::string& address, OpenOptions options);

  /// Nothing at the end. It passes over what cannot be decoded, and leaves the first cause in `damage`.
  std::optional<DecodedFrame> next(std::string& damage);
  /// Sets the frame's `data` and `tags`, from the `pixels` that `next` gave.
  static void import(const AVFrame& pixels, Frame& frame);

 private:
  /// Empty at the end.
  std::string next_file();
  void read_more();
  DecodedFrame decode();

  AVIOContext* stream_;
  std::string name_;
  OpenOptions options_;
  /// Null if all of the bytes are one file.
  std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser_;
  CodecPtr parsed_codec_{allocated(avcodec_alloc_context3(nullptr))};
  std::string unread_;
  bool ended_ = false;

  std::unique_ptr<PictureBytes> file_;
  std::unique_ptr<PictureDecoder> decoder_;
  std::int64_t next_in_file_ = 0;
  std::int64_t frames_ = 0;
  std::int64_t undecodable_ = 0;
  double elapsed_ = 0;
};

}
