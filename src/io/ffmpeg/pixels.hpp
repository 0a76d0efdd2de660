// Converts between FFmpeg's frames and Skerry's images: formats, colour tags, shared planes, and swscale.

#pragma once

#include <optional>

#include "io/ffmpeg/ffmpeg.hpp"
#include "skerry/image.hpp"

struct SwsContext;

namespace skerry::io {

/// Skerry's name for the frame's layout and colour tags, where it has one.
std::optional<PixelFormat> format_of(const AVFrame& frame);
/// FFmpeg's name for a layout, or `AV_PIX_FMT_NONE`.
AVPixelFormat ffmpeg_format(const PixelFormat& format);
AVColorSpace ffmpeg_matrix(YuvMatrix matrix);
AVColorRange ffmpeg_range(YuvRange range);
YuvMatrix matrix_of(AVColorSpace space);
YuvRange range_of(AVColorRange range, AVPixelFormat layout);

/// Uninitialised pool memory, with the aligned rows and the slack that FFmpeg's vector code needs.
Image padded_image(const PixelFormat& format, Size size);
/// The frame's planes, which `format` must describe, without a copy.
Image image_of(FramePtr frame, const PixelFormat& format);
/// A frame that shares the pixels of a padded image.
FramePtr frame_of(const Image& padded);

/// Converts layout, colour and size, and keeps its tables from one frame to the next.
class Scaler {
 public:
  /// Each gives a padded image. From YUV to YUV, the matrix must stay the same.
  Image convert(const AVFrame& frame, const PixelFormat& format, Size size);
  Image convert(const Image& image, const PixelFormat& format, Size size);

 private:
  struct Side {
    AVPixelFormat layout = AV_PIX_FMT_NONE;
    Size size;
    YuvMatrix matrix = YuvMatrix::bt601;
    YuvRange range = YuvRange::limited;

    bool operator==(const Side&) const = default;
  };

  void prepare(const Side& from, const Side& to);

  Side from_;
  Side to_;
  std::shared_ptr<SwsContext> context_;
};

}
