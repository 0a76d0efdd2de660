#include "io/sinks/picture.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/pixel_conventions.hpp"
#include "io/ffmpeg/pixels.hpp"

namespace skerry::io {
namespace {

constexpr int most_channels = 4;

/// A view of shape HxWxC, from HxW, HxWxC or CxHxW behind any axes of length 1.
Tensor rows_of(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  std::size_t first = 0;
  while (shape.size() - first > 3 && shape[first] == 1) ++first;
  const std::size_t rank = shape.size() - first;
  if (tensor.elements() > 0 && rank == 2) return tensor.reshaped({shape[0], shape[1], 1});
  if (tensor.elements() > 0 && rank == 3) {
    const auto arranged = [&](std::size_t y, std::size_t x, std::size_t channel) {
      const auto pick = [&](const Shape& all) { return Shape{all[first + y], all[first + x], all[first + channel]}; };
      return Tensor::view(tensor.dtype(), pick(shape), tensor.data(), pick(tensor.strides()), tensor.owner());
    };
    if (shape[first + 2] <= most_channels) return arranged(0, 1, 2);
    if (shape[first] <= most_channels) return arranged(1, 2, 0);
  }
  refuse("it is a {}, and a picture is HxW, HxWxC or CxHxW with up to {} channels; save it as .npy",
         to_string(tensor.type()), most_channels);
}

bool are_fractions(std::span<const double> numbers) {
  return std::ranges::none_of(numbers, [](double x) { return x > largest_fraction; });
}

/// Fractions and truth values fill the range. Other numbers are rounded and saturated, as OpenCV writes them.
Image quantised(const Tensor& rows, Color color) {
  const DType from = rows.dtype();
  const auto channels = static_cast<int>(rows.shape()[2]);
  const Size size{static_cast<int>(rows.shape()[1]), static_cast<int>(rows.shape()[0])};
  Image image(PixelFormat::of(color, from == DType::u16 ? DType::u16 : DType::u8), size);
  const Tensor target = image.tensor().reshaped({size.height, size.width, image.format().channels});
  if (rows.type() == target.type()) {
    rows.copy_to(target);
    return image;
  }
  std::vector<double> numbers = rows.numbers();
  const bool real = from == DType::f16 || from == DType::f32 || from == DType::f64;
  if (from == DType::boolean || (real && are_fractions(numbers)))
    for (double& number : numbers) number *= 255;
  if (channels == 2) {
    std::vector<double> three(numbers.size() / 2 * 3);
    for (std::size_t i = 0; i < numbers.size(); ++i) three[i + (i / 2)] = numbers[i];
    numbers = std::move(three);
  }
  Tensor::of(target.dtype(), target.shape(), numbers).copy_to(target);
  return image;
}

Color color_for(std::int64_t channels) {
  if (channels == 1) return Color::gray;
  return channels == most_channels ? Color::bgra : Color::bgr;
}

/// FFmpeg's own 10-bit NV12 holds its bits in the high end.
Image with_separate_chroma(const Image& nv12) {
  PixelFormat format = nv12.format();
  format.color = Color::i420;
  Image image(format, nv12.size());
  nv12.tensor(0).copy_to(image.tensor(0));
  const Size size = format.plane_size(1, nv12.size());
  for (int y = 0; y < size.height; ++y)
    for (int i = 0; i < 2 * size.width; ++i)
      image.row<std::uint16_t>(y, 1 + (i % 2))[i / 2] = nv12.row<std::uint16_t>(y, 1)[i];
  return image;
}

}

Image picture_of(const Data& data) {
  if (data.kind() == Kind::tensor) {
    const Tensor rows = rows_of(data.tensor());
    return quantised(rows, color_for(rows.shape()[2]));
  }
  if (data.kind() != Kind::image) {
    const Kind kind = data.type().kind();
    if (kind == Kind::region)
      refuse("it holds regions, not a picture; put them on the frame with `draw`, or write them with the results");
    if (kind == Kind::record)
      refuse(
          "it has several parts; to save those of a list, give each a `picture` and put {{id}} or {{index}} in the "
          "name, or else write it with the results");
    refuse("it is a {}, not one picture; {}", to_string(data.type()),
           kind == Kind::image || kind == Kind::tensor ? "put {index} or {id} in the name, or save it as .npy"
                                                       : "write it with the results");
  }
  const Image& image = data.image();
  const PixelFormat& format = image.format();
  if (ffmpeg_format(format) != AV_PIX_FMT_NONE) return image;
  if (format.planar()) return with_separate_chroma(image);
  const bool red_first = format.color == Color::rgb || format.color == Color::rgba;
  return quantised(image.tensor().reshaped({image.height(), image.width(), format.channels}),
                   red_first ? format.color : color_for(format.channels));
}

}
