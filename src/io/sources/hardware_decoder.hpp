// Lets a codec decode on a device, through FFmpeg's hardware acceleration.
#pragma once

#include <atomic>
#include <optional>

#include "io/ffmpeg/ffmpeg.hpp"
#include "skerry/image.hpp"

namespace skerry::io {

class HardwareDecoder {
 public:
  /// From `OpenOptions::decoder`. Throws a `UsageError` if the machine lacks the device.
  explicit HardwareDecoder(std::string name);

  /// FFmpeg's decoder for this codec that can use the device.
  const AVCodec& codec_for(AVCodecID id);
  /// Before the codec is opened. It must not outlive this object.
  void attach(AVCodecContext& codec);
  /// Throws if the device has turned a stream down, which the codec reports as mere damage.
  void check_accepted() const;

  /// Takes a frame from the codec. It stays on a CUDA card if it `may_stay` and kernels know its layout, and otherwise
  /// comes to the host.
  FramePtr take(FramePtr surface, bool may_stay);
  /// The picture of a frame that `take` has left on the card, or nothing for any other frame.
  static std::optional<Image> on_card(const AVFrame& frame);

 private:
  static AVPixelFormat choose_format(AVCodecContext* codec, const AVPixelFormat* offered);
  void open_cuda();
  Image image_on_card(FramePtr surface, DType dtype);

  std::string name_;
  AVHWDeviceType type_;
  std::unique_ptr<AVBufferRef, Releaser<av_buffer_unref>> device_;
  MemorySpace card_;
  AVPixelFormat surface_format_ = AV_PIX_FMT_NONE;
  std::string refused_;
  /// How many of the codec's surfaces are held as images.
  std::shared_ptr<std::atomic<int>> lent_ = std::make_shared<std::atomic<int>>();
};

}  // namespace skerry::io
