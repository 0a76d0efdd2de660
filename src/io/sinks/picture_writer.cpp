#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/frame_tags.hpp"
#include "io/paths.hpp"
#include "io/pictures/encoders.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/picture.hpp"
#include "io/sinks/writers.hpp"

namespace skerry::io {
namespace {

constexpr int default_jpeg_quality = 95;

std::string as_png(const Image& picture, const PictureTags& tags) {
  if (!picture.format().planar()) return encode_png(picture, tags);
  return encode_png(Scaler().convert(picture, PixelFormat::of(Color::rgb), picture.size()), tags);
}

std::string as_jpeg(Image picture, const PictureTags& tags, int quality) {
  constexpr int longest_side = 65500;
  if (std::max(picture.width(), picture.height()) > longest_side)
    refuse("a JPEG's sides end at {} pixels; save it as .png", longest_side);
  const PixelFormat format = PixelFormat::of(picture.format().color == Color::gray ? Color::gray : Color::bgr);
  if (picture.format() != format) picture = Scaler().convert(picture, format, picture.size());
  return encode_jpeg(picture, tags, quality, quality > default_jpeg_quality);
}

/// The frame's profile does not describe channels that mean something else, such as hue.
PictureTags tags_for(const Data& data, const FrameTags* frame) {
  if (frame == nullptr) return {};
  const Color color = data.kind() == Kind::image ? data.image().format().color : Color::bgr;
  const bool shown = color != Color::hsv && color != Color::lab && color != Color::yuv && color != Color::plain;
  return {shown ? std::string_view(frame->icc_profile) : "", frame->orientation};
}

class PictureWriter : public Writer {
 public:
  PictureWriter(const std::string& path, int quality)
      : file_(path), png_(extension_of(path) == ".png"), quality_(quality > 0 ? quality : default_jpeg_quality) {}

  void write(const Data& data, double /*time*/) override { write_tagged(data, nullptr); }
  void write_output(const Result& result, const std::string& output) override { write_entry(result, result[output]); }
  void write_entry(const Result& result, const Data& entry) override { write_tagged(entry, result.tags.get()); }

  void finish() override {
    if (!written_) fail_without_value();
    file_.commit();
  }

 private:
  void write_tagged(const Data& data, const FrameTags* frame) {
    if (data.empty()) return;
    if (std::exchange(written_, true))
      refuse("a picture holds one frame, and there are more; put {{frame}} in its name, or save it as .mp4");
    const PictureTags tags = tags_for(data, frame);
    file_.write(png_ ? as_png(picture_of(data), tags) : as_jpeg(picture_of(data), tags, quality_));
  }

  OutputFile file_;
  bool png_;
  int quality_;
  bool written_ = false;
};

}

std::unique_ptr<Writer> picture_writer(const std::string& path, const SaveOptions& options) {
  return std::make_unique<PictureWriter>(path, options.quality);
}

}
