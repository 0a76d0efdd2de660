#include "io/pictures/depth_and_alpha.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/pixel_conventions.hpp"
#include "io/pictures/loss_notes.hpp"

namespace skerry::io {
namespace {

constexpr std::string_view depth_lost =
    "it was cut to 8 bits, as any other deep picture will be; to keep all values, add --depth keep, or set `depth`";
constexpr std::string_view alpha_lost =
    "its transparency was dropped, as any other picture's will be, so hidden colours show; add --alpha white or "
    "--alpha keep, or set `alpha`";

template <class Action>
Image for_element(DType dtype, const Action& action) {
  if (dtype == DType::u8) return action(std::uint8_t{});
  if (dtype == DType::u16) return action(std::uint16_t{});
  if (dtype == DType::i16) return action(std::int16_t{});
  if (dtype == DType::i32) return action(std::int32_t{});
  invariant(dtype == DType::f32);
  return action(float{});
}

template <class T>
std::span<T> samples_of(const Image& image, int y) {
  return {image.row<T>(y), static_cast<std::size_t>(image.width()) * image.format().channels};
}

template <class T>
constexpr T opaque = std::is_floating_point_v<T> ? 1 : std::numeric_limits<T>::max();

bool has_alpha(const Image& image) { return image.format().channels % 2 == 0; }

template <class T>
bool has_transparency(const Image& image) {
  const int channels = image.format().channels;
  for (int y = 0; y < image.height(); ++y) {
    const std::span<const T> row = samples_of<T>(image, y);
    for (std::size_t i = channels - 1; i < row.size(); i += channels)
      if (row[i] < opaque<T>) return true;
  }
  return false;
}

template <class T>
T on_white(T color, T alpha) {
  if constexpr (std::is_unsigned_v<T>) {
    constexpr std::uint32_t most = opaque<T>;
    return most - ((((most - color) * alpha) + (most / 2)) / most);
  } else {
    return static_cast<T>(opaque<T> + ((static_cast<double>(color) - opaque<T>)*alpha / opaque<T>));
  }
}

/// Puts blue first, and drops, flattens or keeps alpha.
template <class T>
Image with_alpha(const Image& image, Alpha alpha) {
  const PixelFormat& from = image.format();
  Color color = from.channels < 3 ? Color::gray : Color::bgr;
  if (has_alpha(image) && alpha == Alpha::keep) color = Color::bgra;
  if (color == from.color) return image;
  const bool flatten = has_alpha(image) && alpha == Alpha::white;
  const int step = from.channels;
  const int blue = from.color == Color::rgb || from.color == Color::rgba ? 2 : 0;
  const int green = step < 3 ? 0 : 1;
  const int red = step < 3 ? 0 : 2 - blue;
  Image result(PixelFormat::of(color, from.dtype), image.size());
  for (int y = 0; y < image.height(); ++y) {
    const T* pixel = image.row<T>(y);
    T* target = result.row<T>(y);
    for (int x = image.width(); x > 0; --x, pixel += step) {
      const auto shown = [&](int channel) {
        return flatten ? on_white(pixel[channel], pixel[step - 1]) : pixel[channel];
      };
      *target++ = shown(blue);
      if (color == Color::gray) continue;
      *target++ = shown(green);
      *target++ = shown(red);
      if (color == Color::bgra) *target++ = pixel[step - 1];
    }
  }
  return result;
}

bool holds_fractions(const Image& floats) {
  for (int y = 0; y < floats.height(); ++y)
    if (std::ranges::any_of(samples_of<float>(floats, y), [](float sample) { return sample > largest_fraction; }))
      return false;
  return true;
}

/// `narrow` gives a sample's byte, and whether that holds all of it.
template <class T, class Narrow>
Image narrowed(const Image& image, bool& lost, const Narrow& narrow) {
  Image result(PixelFormat::of(image.format().color), image.size());
  for (int y = 0; y < image.height(); ++y) {
    std::uint8_t* target = result.row(y);
    bool whole_row = true;
    for (const T sample : samples_of<T>(image, y)) {
      const auto [byte, whole] = narrow(sample);
      *target++ = static_cast<std::uint8_t>(byte);
      whole_row &= whole;
    }
    lost |= !whole_row;
  }
  return result;
}

/// Unsigned samples keep their top 8 bits. Signed ones and floats state no white, so they are clipped, as in Pillow.
template <class T>
Image in_8_bits(const Image& image, const Picture& picture, bool& lost) {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    return image;
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    return narrowed<T>(image, lost, [shift = picture.bits - 8](int sample) {
      // Bytes are made deep by repeating them, or by adding zeros.
      const int top = sample >> shift;
      return std::pair(top, sample == top << shift || sample == (top * 257) >> (8 - shift));
    });
  } else if constexpr (std::is_integral_v<T>) {
    return narrowed<T>(image, lost, [](int sample) { return std::pair(std::clamp(sample, 0, 255), sample >> 8 == 0); });
  } else {
    const bool fractions = picture.white_is_one || holds_fractions(image);
    return narrowed<T>(image, lost, [fractions](float sample) {
      const float level = fractions ? sample * 255 : sample;
      const float byte = std::floor(std::fmin(std::fmax(fractions ? level + 0.5F : level, 0.F), 255.F));
      return std::pair(byte, std::abs(level - byte) < 1e-3F);
    });
  }
}

}

Image with_depth_and_alpha(const Picture& picture, const OpenOptions& options, std::string_view name) {
  const Image& stored = picture.pixels;
  if (stored.format().planar()) return stored;
  const auto tell = [&](Loss loss) {
    LossNotes::tell(options.note, loss, fmt::format("{}: {}", name, loss == Loss::depth ? depth_lost : alpha_lost));
  };
  return for_element(stored.format().dtype, [&]<class T>(T /*element*/) {
    if (options.alpha == Alpha::drop && has_alpha(stored) && has_transparency<T>(stored)) tell(Loss::alpha);
    Image image = with_alpha<T>(stored, options.alpha);
    bool lost = false;
    if (options.depth == Depth::u8) image = in_8_bits<T>(image, picture, lost);
    if (lost) tell(Loss::depth);
    return image;
  });
}

}
