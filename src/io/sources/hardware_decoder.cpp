#include "io/sources/hardware_decoder.hpp"

#include <cuda.h>

#include <vector>

#include "core/fail.hpp"
#include "core/packed.hpp"
#include "gpu/cuda.hpp"
#include "io/ffmpeg/pixels.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

namespace skerry::io {
namespace {

/// A decoder has few surfaces, and fails when none is free. Beyond this many in flight, frames are copied on the card.
constexpr int most_lent = 6;

std::vector<std::string> kinds_of_device() {
  std::vector<std::string> kinds;
  for (AVHWDeviceType type = AV_HWDEVICE_TYPE_NONE; (type = av_hwdevice_iterate_types(type)) != AV_HWDEVICE_TYPE_NONE;)
    kinds.emplace_back(av_hwdevice_get_type_name(type));
  return kinds;
}

constexpr const char* taking = "cannot take a frame from the decoder";

FramePtr downloaded(const AVFrame& surface) {
  FramePtr frame(allocated(av_frame_alloc()));
  // This replaces all of the frame, so the tags come after it.
  check(av_hwframe_transfer_data(frame.get(), &surface, 0), taking);
  check(av_frame_copy_props(frame.get(), &surface), taking);
  check(av_frame_apply_cropping(frame.get(), AV_FRAME_CROP_UNALIGNED), taking);
  return frame;
}

}  // namespace

HardwareDecoder::HardwareDecoder(std::string name) : name_(std::move(name)) {
  const std::size_t colon = name_.find(':');
  const std::string kind = name_.substr(0, colon);
  type_ = av_hwdevice_find_type_by_name(kind.c_str());
  if (type_ == AV_HWDEVICE_TYPE_NONE) refuse("there is no decoder '{}'; {}", kind, suggestion(kind, kinds_of_device()));
  clear_log();
  try {
    if (type_ == AV_HWDEVICE_TYPE_CUDA) {
      open_cuda();
      return;
    }
    AVBufferRef* device = nullptr;
    check(av_hwdevice_ctx_create(&device, type_, colon == std::string::npos ? nullptr : &name_[colon + 1], nullptr, 0),
          "FFmpeg cannot open its device");
    device_.reset(device);
  } catch (const Error& error) {
    refuse("the decoder {} is not available: {}; leave it out to decode in software", name_, error.what());
  }
}

/// FFmpeg would make a context of its own, or refuse the primary one if that is in use with other flags.
void HardwareDecoder::open_cuda() {
  card_ = MemorySpace::parse(name_);
  device_.reset(allocated(av_hwdevice_ctx_alloc(type_)));
  static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device_->data)->hwctx)->cuda_ctx =
      static_cast<CUcontext>(gpu::cuda_context(card_));
  check(av_hwdevice_ctx_init(device_.get()), "FFmpeg cannot use the card");
}

const AVCodec& HardwareDecoder::codec_for(AVCodecID id) {
  void* place = nullptr;
  while (const AVCodec* codec = av_codec_iterate(&place)) {
    if (codec->id != id || av_codec_is_decoder(codec) == 0) continue;
    for (int index = 0; const AVCodecHWConfig* config = avcodec_get_hw_config(codec, index); ++index) {
      if (config->device_type != type_ || (config->methods & AV_CODEC_HW_CONFIG_METHOD_HW_DEVICE_CTX) == 0) continue;
      surface_format_ = config->pix_fmt;
      return *codec;
    }
  }
  refuse("FFmpeg cannot decode {} with the decoder {}; leave it out to decode in software", avcodec_get_name(id),
         name_);
}

void HardwareDecoder::attach(AVCodecContext& codec) {
  codec.hw_device_ctx = allocated(av_buffer_ref(device_.get()));
  codec.opaque = this;
  codec.get_format = choose_format;
  codec.extra_hw_frames = most_lent;
  codec.thread_count = 1;
}

/// If the device fails on a stream, FFmpeg asks again without its format, and would go on in software unseen.
AVPixelFormat HardwareDecoder::choose_format(AVCodecContext* codec, const AVPixelFormat* offered) {
  auto& self = *static_cast<HardwareDecoder*>(codec->opaque);
  for (; *offered != AV_PIX_FMT_NONE; ++offered)
    if (*offered == self.surface_format_) return *offered;
  const char* layout = av_get_pix_fmt_name(codec->sw_pix_fmt);
  self.refused_ = fmt::format("{} of {}x{} in {}{}{}", avcodec_get_name(codec->codec_id), codec->width, codec->height,
                              layout ? layout : "its layout", logged_error().empty() ? "" : ": ", logged_error());
  return AV_PIX_FMT_NONE;
}

void HardwareDecoder::check_accepted() const {
  if (!refused_.empty()) fail("the decoder {} cannot take {}; leave it out to decode in software", name_, refused_);
}

Image HardwareDecoder::image_on_card(FramePtr surface, DType dtype) {
  PixelFormat format = PixelFormat::of(Color::nv12, dtype);
  format.matrix = matrix_of(surface->colorspace);
  format.range = range_of(surface->color_range, AV_PIX_FMT_NV12);
  const Size size{surface->width, surface->height};
  const std::array planes{Plane{reinterpret_cast<std::byte*>(surface->data[0]), surface->linesize[0]},
                          Plane{reinterpret_cast<std::byte*>(surface->data[1]), surface->linesize[1]}};
  // NVDEC finishes the surface in that stream.
  gpu::finish_default_stream(card_);
  const bool may_lend = ++*lent_ <= most_lent;
  const Owner owner(surface.release(), [lent = lent_](AVFrame* frame) {
    av_frame_free(&frame);
    --*lent;
  });
  Image image = Image::view(format, size, planes, owner, card_);
  if (dtype == DType::u16) return gpu::from_p010(image);
  return may_lend ? image : packed_copy(image, card_);
}

FramePtr HardwareDecoder::take(FramePtr surface, bool may_stay) {
  if (surface->hw_frames_ctx == nullptr) return surface;
  const AVPixelFormat layout = reinterpret_cast<AVHWFramesContext*>(surface->hw_frames_ctx->data)->sw_format;
  // FFmpeg crops a surface only at its right and its bottom.
  const bool whole = surface->crop_left == 0 && surface->crop_top == 0;
  if (!may_stay || !whole || !card_.is_device() || (layout != AV_PIX_FMT_NV12 && layout != AV_PIX_FMT_P010))
    return downloaded(*surface);
  FramePtr frame(allocated(av_frame_alloc()));
  check(av_frame_copy_props(frame.get(), surface.get()), taking);
  frame->format = AV_PIX_FMT_CUDA;
  frame->width = surface->width;
  frame->height = surface->height;
  auto image =
      std::make_unique<Image>(image_on_card(std::move(surface), layout == AV_PIX_FMT_NV12 ? DType::u8 : DType::u16));
  const auto destroy = [](void* held, std::uint8_t* /*data*/) { delete static_cast<Image*>(held); };
  frame->buf[0] = allocated(av_buffer_create(nullptr, 0, destroy, image.get(), 0));
  std::ignore = image.release();
  return frame;
}

std::optional<Image> HardwareDecoder::on_card(const AVFrame& frame) {
  if (frame.format != AV_PIX_FMT_CUDA) return std::nullopt;
  return *static_cast<const Image*>(av_buffer_get_opaque(frame.buf[0]));
}

}  // namespace skerry::io
