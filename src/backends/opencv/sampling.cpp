// The reference kernels of `to_tensor`, `resize`, and the ops that crop regions.

#include "ops/sampling.hpp"

#include "backends/opencv/color.hpp"
#include "backends/opencv/resample.hpp"
#include "backends/opencv/table.hpp"
#include "core/pixel_aspect.hpp"
#include "ops/color.hpp"
#include "ops/taps.hpp"

namespace skerry::opencv {
namespace {

cv::Mat clamped(const cv::Mat& pixels, double most) {
  cv::Mat flat = pixels.reshape(1);
  cv::min(cv::Mat(cv::max(flat, 0)), most, flat);
  return pixels;
}

/// Red, green and blue, as floats. Each plane is resampled by itself.
cv::Mat sample_planes(const Image& image, const Transform& to_frame, const cv::Rect& window, Interpolation mode) {
  std::vector<cv::Mat> planes;
  planes.reserve(image.format().planes());
  for (int plane = 0; plane < image.format().planes(); ++plane)
    planes.push_back(resample(as_mat(image, plane), to_plane(image.format(), plane) * to_frame, window, mode));
  const YuvDecoding decoding(image.format());
  cv::Matx34d matrix;
  for (int primary = 0; primary < 3; ++primary) {
    const auto [y, u, v] = decoding.weights[primary];
    for (int i = 0; i < 3; ++i) matrix(primary, i) = decoding.weights[primary][i];
    matrix(primary, 3) = -(y * decoding.luma_zero) - ((u + v) * decoding.chroma_zero);
  }
  cv::Mat pixels;
  cv::merge(planes, pixels);
  cv::transform(pixels, pixels, matrix);
  return clamped(pixels, 255);
}

/// Red, green and blue, as floats.
cv::Mat sample_packed(const Image& image, const Placement& placement, const cv::Rect& window, Interpolation mode,
                      bool whole) {
  const PixelFormat& format = image.format();
  cv::Mat pixels;
  if (whole && !antialiased(mode) && format.dtype != DType::i32)
    cv::resize(as_mat(image), pixels, window.size(), 0, 0, interpolation_flag(mode));
  else
    pixels = resample(as_mat(image), placement.to_frame, window, mode);
  pixels.convertTo(pixels, CV_32F);
  if (format.dtype == DType::u8 || format.dtype == DType::u16)
    pixels = clamped(pixels, format.dtype == DType::u8 ? 255 : 65535);
  cv::Mat primaries(pixels.size(), CV_32FC3);
  cv::mixChannels(pixels, primaries,
                  std::vector{channel_of(format, 0), 0, channel_of(format, 1), 1, channel_of(format, 2), 2});
  return primaries;
}

/// `values` is one packed channel of floats.
void store(const cv::Mat& values, const Tensor& tensor) {
  const Tensor flat = tensor.reshaped({static_cast<std::int64_t>(tensor.elements())});
  if (tensor.dtype() != DType::i64) return values.reshape(1, 1).convertTo(as_mat(flat), to_cv_depth(tensor.dtype()));
  const std::vector<double> numbers(values.ptr<float>(), values.ptr<float>() + values.total());
  Tensor::of(DType::i64, tensor.shape(), numbers).copy_to(tensor);
}

void to_tensor(const Operation& operation, Call& call) {
  const Sampling sampling(operation.params);
  Image image = call.inputs[0].image();
  const Region* region = call.inputs.size() > 1 ? &call.inputs[1].region() : nullptr;
  const auto frame = SampledPicture::of(operation, run_time_type(image));
  const Placement placement = sampling.sampled(frame, region);
  const Size size = sampling.size_for(frame, region);
  const cv::Rect picture(placement.left, placement.top, placement.size.width, placement.size.height);
  const cv::Rect covered = picture & cv::Rect(0, 0, size.width, size.height);
  const cv::Rect window = covered - picture.tl();

  if (image.format().planar() && is_wide(sampling.interpolation) && placement.to_frame.axis_aligned()) {
    const Image decoded(PixelFormat::of(Color::rgb), image.size());
    decode_yuv(image, decoded);
    image = decoded;
  }
  const bool resized = !region && covered == picture && !sampling.warp;
  cv::Mat pixels = image.format().planar() ? sample_planes(image, placement.to_frame, window, sampling.interpolation)
                                           : sample_packed(image, placement, window, sampling.interpolation, resized);
  if (sampling.color != Color::rgb)
    cv::cvtColor(pixels, pixels, sampling.color == Color::gray ? cv::COLOR_RGB2GRAY : cv::COLOR_RGB2BGR);

  cv::Mat values(sampling.channels() * size.height, size.width, CV_32F);
  std::vector<cv::Mat> channels;
  for (int c = 0; c < sampling.channels(); ++c) {
    cv::Mat& channel = channels.emplace_back(values.rowRange(c * size.height, (c + 1) * size.height));
    channel = sampling.pad[c];
    cv::extractChannel(pixels, channel(covered), c);
    channel.convertTo(channel, CV_32F, sampling.gain[c], sampling.offset[c]);
  }
  if (sampling.channels_last) {
    values.release();
    cv::merge(channels, values);
  }
  store(values.reshape(1), call.outputs[0].tensor());
}

void crop_each(const Operation& operation, Call& call) {
  const Image& image = call.inputs[0].image();
  const Region& region = call.inputs[1].region();
  const Params& params = operation.params;
  const bool sized = params.has("size");
  const Size size = sized ? params.size("size") : own_size(region);
  const Interpolation mode = sized ? parse_interpolation(params.text("interpolation")) : Interpolation::linear;
  const Transform to_frame = stretched(image.size(), &region, size).to_frame;
  const cv::Rect all(0, 0, size.width, size.height);
  cv::Mat pixels;
  if (image.format().planar())
    cv::cvtColor(sample_planes(image, to_frame, all, mode), pixels, cv::COLOR_RGB2BGR);
  else
    pixels = resample(as_mat(image), to_frame, all, mode);
  const Image crop = sized ? call.outputs[0].image() : Image(operation.output.format(), size);
  pixels.convertTo(as_mat(crop), to_cv_depth(crop.format().dtype));
  const auto [across, down] = sides_on_screen(region, image.pixel_aspect());
  const double aspect = sized || image.pixel_aspect() == 1 ? 1 : across / region.width() / (down / region.height());
  call.outputs[0] = crop.with_pixel_aspect(settled_pixel_aspect(aspect));
}

void resize(const Operation& operation, std::span<const cv::Mat> in, cv::Mat& out) {
  const Interpolation mode = parse_interpolation(operation.params.text("interpolation"));
  if (!antialiased(mode)) return cv::resize(in[0], out, out.size(), 0, 0, interpolation_flag(mode));
  const Transform to_frame = stretched({in[0].cols, in[0].rows}, nullptr, {out.cols, out.rows}).to_frame;
  resample(in[0], to_frame, {0, 0, out.cols, out.rows}, mode).convertTo(out, out.depth());
}

const bool added = add_kernel({"to_tensor", to_tensor}) && add_kernel({"crop_each", crop_each}) &&
                   add_kernel({"sample_each", crop_each}) && add_mat_kernel("resize", resize);

}
}
