#include "backends/opencv/color.hpp"

#include <algorithm>

#include "backends/opencv/table.hpp"
#include "ops/color.hpp"

namespace skerry::opencv {
namespace {

constexpr int same = -1;

/// By `Color`, from gray to yuv. Lowering leaves no other pairs.
constexpr std::array<std::array<int, 8>, 8> codes{{
    {same, cv::COLOR_GRAY2BGR, cv::COLOR_GRAY2RGB, cv::COLOR_GRAY2BGRA, cv::COLOR_GRAY2RGBA},
    {cv::COLOR_BGR2GRAY, same, cv::COLOR_BGR2RGB, cv::COLOR_BGR2BGRA, cv::COLOR_BGR2RGBA, cv::COLOR_BGR2HSV,
     cv::COLOR_BGR2Lab, cv::COLOR_BGR2YUV},
    {cv::COLOR_RGB2GRAY, cv::COLOR_RGB2BGR, same, cv::COLOR_RGB2BGRA, cv::COLOR_RGB2RGBA, cv::COLOR_RGB2HSV,
     cv::COLOR_RGB2Lab, cv::COLOR_RGB2YUV},
    {cv::COLOR_BGRA2GRAY, cv::COLOR_BGRA2BGR, cv::COLOR_BGRA2RGB, same, cv::COLOR_BGRA2RGBA},
    {cv::COLOR_RGBA2GRAY, cv::COLOR_RGBA2BGR, cv::COLOR_RGBA2RGB, cv::COLOR_RGBA2BGRA, same},
    {same, cv::COLOR_HSV2BGR, cv::COLOR_HSV2RGB, same, same, same},
    {same, cv::COLOR_Lab2BGR, cv::COLOR_Lab2RGB, same, same, same, same},
    {same, cv::COLOR_YUV2BGR, cv::COLOR_YUV2RGB, same, same, same, same, same},
}};

/// U and V, interleaved.
cv::Mat chroma_of(const Image& image) {
  if (image.format().color == Color::nv12) return as_mat(image, 1);
  cv::Mat chroma;
  cv::merge(std::vector{as_mat(image, 1), as_mat(image, 2)}, chroma);
  return chroma;
}

void set_chroma(const Image& image, const cv::Mat& chroma) {
  if (image.format().color == Color::nv12) return chroma.copyTo(as_mat(image, 1));
  std::array planes{as_mat(image, 1), as_mat(image, 2)};
  cv::split(chroma, planes.data());
}

/// OpenCV's own arithmetic, for the tags, depths and odd sizes that it has no call for.
template <class T>
void decode_by_tags(const Image& image, const cv::Mat& chroma, const Image& out) {
  const YuvDecoding decoding(image.format());
  const Size cover = subsampling(image.format(), 1);
  const std::array channels{channel_of(out.format(), 0), 1, channel_of(out.format(), 2)};
  const auto sample = [](T value) { return std::min<int>(value, 1023); };
  for (int y = 0; y < image.height(); ++y) {
    const T* lumas = image.row<T>(y);
    const auto* pairs = chroma.ptr<cv::Vec<T, 2>>(y / cover.height);
    auto* pixels = out.row<cv::Vec3b>(y);
    for (int x = 0, width = image.width(); x < width; ++x) {
      const int luma = std::max(0, sample(lumas[x]) - decoding.luma_zero);
      const auto& pair = pairs[x >> (cover.width - 1)];
      const int u = sample(pair[0]) - decoding.chroma_zero;
      const int v = sample(pair[1]) - decoding.chroma_zero;
      for (std::size_t primary = 0; primary < 3; ++primary) {
        const auto& weights = decoding.fixed[primary];
        const int sum = (weights[0] * luma) + (weights[1] * u) + (weights[2] * v);
        pixels[x][channels[primary]] =
            cv::saturate_cast<uchar>((sum + (1 << (YuvDecoding::fraction_bits - 1))) >> YuvDecoding::fraction_bits);
      }
    }
  }
}

void encode(const cv::Mat& pixels, Color from, const Image& out) {
  cv::Mat even;
  if (pixels.rows % 2 == 0 && pixels.cols % 2 == 0)
    even = pixels;
  else
    cv::copyMakeBorder(pixels, even, 0, pixels.rows % 2, 0, pixels.cols % 2, cv::BORDER_REPLICATE);
  cv::Mat planes;
  cv::cvtColor(even, planes, from == Color::rgb ? cv::COLOR_RGB2YUV_I420 : cv::COLOR_BGR2YUV_I420);
  planes({0, 0, pixels.cols, pixels.rows}).copyTo(as_mat(out));
  const cv::Mat u(even.size() / 2, CV_8U, planes.ptr(even.rows));
  const cv::Mat v(u.size(), CV_8U, u.data + u.total());
  if (out.format().color == Color::nv12) return cv::merge(std::vector{u, v}, as_mat(out, 1));
  u.copyTo(as_mat(out, 1));
  v.copyTo(as_mat(out, 2));
}

void demosaic(const cv::Mat& raw, BayerRed red, const Image& out) {
  // OpenCV names a pattern by the second row's second and third pixels.
  constexpr std::array<std::array<int, 2>, 2> by_red{
      {{cv::COLOR_BayerBG2BGR, cv::COLOR_BayerGB2BGR}, {cv::COLOR_BayerGR2BGR, cv::COLOR_BayerRG2BGR}}};
  const int swapped = out.format().color == Color::rgb ? 1 : 0;
  cv::cvtColor(raw, as_mat(out), by_red[red.y ^ swapped][red.x ^ swapped]);
}

void convert_color(const Operation& operation, Call& call) {
  const Image& image = call.inputs[0].image();
  const Image& out = call.outputs[0].image();
  const Color from = source_color(operation);
  if (image.format().planar() && out.format().planar()) {
    as_mat(image).copyTo(as_mat(out));
    return set_chroma(out, chroma_of(image));
  }
  if (image.format().planar()) return decode_yuv(image, out);
  if (out.format().planar()) return encode(as_mat(image), from, out);
  if (const auto red = bayer_pattern(operation.params)) return demosaic(as_mat(image), *red, out);
  const int code = codes.at(static_cast<std::size_t>(from)).at(static_cast<std::size_t>(out.format().color));
  if (code == same) return as_mat(image).copyTo(as_mat(out));
  cv::cvtColor(as_mat(image), as_mat(out), code);
}

const bool added = add_kernel({"convert_color", convert_color});

}

void decode_yuv(const Image& image, const Image& out) {
  const PixelFormat& format = image.format();
  const cv::Mat chroma = chroma_of(image);
  if (format.dtype == DType::u16) return decode_by_tags<std::uint16_t>(image, chroma, out);
  if (format != PixelFormat::of(format.color) || chroma.size() * 2 != cv::Size(image.width(), image.height()))
    return decode_by_tags<std::uint8_t>(image, chroma, out);
  cv::cvtColorTwoPlane(as_mat(image), chroma, as_mat(out),
                       out.format().color == Color::rgb ? cv::COLOR_YUV2RGB_NV12 : cv::COLOR_YUV2BGR_NV12);
}

}
