#include "io/sinks/video/frame_fitter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace skerry::io {
namespace {

/// Every second row of planar YUV, from row 0 or 1.
Image field_of(const Image& image, int parity) {
  std::array<Plane, 3> planes;
  for (int i = 0; i < 3; ++i) planes[i] = {image.row<std::byte>(parity, i), 2 * image.plane(i).stride};
  return Image::view(image.format(), {image.width(), image.height() / 2}, planes, image.owner());
}

}

FramePtr FrameFitter::fit(Image picture) {
  const Size inner = inner_size(picture);
  // The scaler changes the matrix only by way of RGB.
  if (picture.format().planar() && picture.format().matrix != look_.format.matrix)
    picture = to_bgr_.convert(picture, PixelFormat::of(Color::bgr), picture.size());
  const Color color = picture.format().color;
  const bool by_field = look_.fields != AV_FIELD_PROGRESSIVE && (color == Color::i422 || color == Color::i444) &&
                        picture.size() == inner && inner.height % 4 == 0;
  Image image = by_field ? convert_fields(picture) : scaler_.convert(picture, look_.format, inner);
  if (inner != look_.padded_size) image = framed(image);
  if (look_.turn == Orientation{}) return frame_of(image);
  return frame_of(scaler_.convert(reoriented(image, look_.turn), look_.format, look_.coded_size()));
}

/// The largest size at which the picture keeps its shape on the screen.
Size FrameFitter::inner_size(const Image& picture) const {
  const Size whole = look_.size;
  const double wider =
      (picture.pixel_aspect() * picture.width() / picture.height()) / (look_.pixel_aspect * whole.width / whole.height);
  // Nobody sees a stretch this small, but they do see a thin bar.
  constexpr double unseen = 0.02;
  if (std::abs(wider - 1) < unseen) return whole;
  const auto shrunk = [](int side, double factor) {
    return std::min(side, 2 * std::max(1, static_cast<int>(std::lround(side * factor / 2))));
  };
  if (wider > 1) return {whole.width, shrunk(whole.height, 1 / wider)};
  return {shrunk(whole.width, wider), whole.height};
}

/// Halving the chroma's rows must not mix two moments.
Image FrameFitter::convert_fields(const Image& picture) {
  Image image = padded_image(look_.format, picture.size());
  for (const int parity : {0, 1}) {
    const Image field = field_of(picture, parity);
    scaler_.convert(field, look_.format, field.size()).copy_to(field_of(image, parity));
  }
  return image;
}

/// Centres it on black, and repeats the last column and row as padding, which shows less than a black line.
Image FrameFitter::framed(const Image& inner) const {
  const PixelFormat& format = look_.format;
  Image image = padded_image(format, look_.padded_size);
  for (int plane = 0; plane < 3; ++plane) {
    const Size from = format.plane_size(plane, inner.size());
    const Size shown = format.plane_size(plane, look_.size);
    const Size all = format.plane_size(plane, look_.padded_size);
    const int unit = plane == 0 ? 2 : 1;
    const int left = (look_.size.width - inner.width()) / 4 * unit;
    const int top = (look_.size.height - inner.height()) / 4 * unit;
    const int black_luma = format.range == YuvRange::full ? 0 : 16;
    for (int y = 0; y < all.height; ++y) {
      std::uint8_t* row = image.row(y, plane);
      std::memset(row, plane == 0 ? black_luma : 128, shown.width);
      const int inner_y = std::min(y, shown.height - 1) - top;
      if (inner_y >= 0 && inner_y < from.height) std::memcpy(row + left, inner.row(inner_y, plane), from.width);
      row[all.width - 1] = row[shown.width - 1];
    }
  }
  return image;
}

}
