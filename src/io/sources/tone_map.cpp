// Each row goes through these stages. They are loops of their own, so that all but the two look-ups are vectorised.
//
//   YUV -> R'G'B' -> light, with reference white at 1 -> BT.709's primaries -> highlights rolled off -> R'G'B' -> YUV
#include "io/sources/tone_map.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "core/pixel_conventions.hpp"
#include "platform/widest_vectors.hpp"

namespace skerry::io {
namespace {

using Matrix = std::array<float, 9>;

/// In cd/m², from BT.2408.
constexpr double reference_white = 203;
/// Light below this share of reference white is left as it is.
constexpr float knee = 0.6F;

/// The curves of BT.2100, from a signal of 0 to 1 to cd/m².
double pq_light(double signal) {
  const double power = std::pow(signal, 1 / 78.84375);
  return 10000 * std::pow(std::max(power - 0.8359375, 0.0) / (18.8515625 - (18.6875 * power)), 1 / 0.1593017578125);
}

/// On a screen of 1000 cd/m². Its gamma goes on each channel, as in FFmpeg's zscale.
double hlg_light(double signal) {
  const double scene =
      signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  return 1000 * std::pow(scene, 1.2);
}

constexpr int signal_steps = 4095;

std::vector<float> light_table(double (*curve)(double)) {
  std::vector<float> table(signal_steps + 1);
  for (int step = 0; step <= signal_steps; ++step)
    table[step] = static_cast<float>(curve(1.0 * step / signal_steps) / reference_white);
  return table;
}

// The way back is looked up by a float's top bits, whose steps are as fine in the shadows as the eye needs them.
constexpr float darkest = 0x1p-24F;
constexpr int dropped_bits = 15;

int step_of(float light) { return (std::bit_cast<int>(light) - std::bit_cast<int>(darkest)) >> dropped_bits; }

/// The inverse of BT.1886.
std::vector<float> signal_table() {
  std::vector<float> table(step_of(1) + 1);
  for (int step = 1; step < std::ssize(table); ++step) {
    const int middle = std::bit_cast<int>(darkest) + (step << dropped_bits) + (1 << (dropped_bits - 1));
    table[step] = std::min(1.0F, std::pow(std::bit_cast<float>(middle), 1 / 2.4F));
  }
  return table;
}

Matrix to_bt709(AVColorPrimaries primaries) {
  if (primaries == AVCOL_PRI_BT709) return {1, 0, 0, 0, 1, 0, 0, 0, 1};
  if (primaries == AVCOL_PRI_SMPTE432 || primaries == AVCOL_PRI_SMPTE431)
    return {1.22494F, -0.22494F, 0, -0.04206F, 1.04206F, 0, -0.01964F, -0.07864F, 1.09828F};
  return {1.66049F, -0.58764F, -0.07285F, -0.12455F, 1.1329F, -0.00835F, -0.01815F, -0.10058F, 1.11873F};
}

struct LumaWeights {
  float red;
  float blue;

  constexpr float green() const { return 1 - red - blue; }
};

constexpr LumaWeights weights_of(YuvMatrix matrix) {
  const auto [red, blue] = luma_weights(matrix);
  return {static_cast<float>(red), static_cast<float>(blue)};
}

/// A stretch of a row that is short enough to stay in the first cache. It starts on an even column.
class Span {
 public:
  static constexpr int most = 256;

  Span(const PixelFormat& format, AVColorTransferCharacteristic transfer, AVColorPrimaries primaries)
      : weights_(weights_of(format.matrix)),
        full_range_(format.range == YuvRange::full),
        halved_(format.color != Color::i444),
        gamut_(to_bt709(primaries)) {
    static const std::vector<float> hlg = light_table(hlg_light);
    static const std::vector<float> pq = light_table(pq_light);
    static const std::vector<float> signal = signal_table();
    light_ = transfer == AVCOL_TRC_SMPTE2084 ? pq.data() : hlg.data();
    signal_ = signal.data();
  }

  /// What each chroma sample adds to the luma of its pixels, in steps of the signal.
  void read_chroma(const std::uint16_t* u, const std::uint16_t* v, int pixels) {
    const float scale = 2.0F * signal_steps / (full_range_ ? 1023 : 896);
    const float red_of_v = scale * (1 - weights_.red);
    const float blue_of_u = scale * (1 - weights_.blue);
    const float green_of_red = -weights_.red / weights_.green();
    const float green_of_blue = -weights_.blue / weights_.green();
    const auto put = [&](int pixel, int sample) {
      offsets_[0][pixel] = red_of_v * static_cast<float>(v[sample] - 512);
      offsets_[2][pixel] = blue_of_u * static_cast<float>(u[sample] - 512);
      offsets_[1][pixel] = (green_of_red * offsets_[0][pixel]) + (green_of_blue * offsets_[2][pixel]);
    };
    if (halved_) {
      for (int sample = 0; sample < (pixels + 1) / 2; ++sample) {
        put(2 * sample, sample);
        put((2 * sample) + 1, sample);
      }
    } else {
      for (int x = 0; x < pixels; ++x) put(x, x);
    }
    blue_sums_.fill(0);
    red_sums_.fill(0);
  }

  void map_row(const std::uint16_t* luma, std::uint8_t* out, int pixels) {
    const float black = full_range_ ? 0 : 64;
    const float scale = 1.0F * signal_steps / (full_range_ ? 1023 : 876);
    for (int c = 0; c < 3; ++c) {
      for (int x = 0; x < pixels; ++x) {
        const float signal = ((static_cast<float>(luma[x]) - black) * scale) + offsets_[c][x];
        steps_[c][x] = std::clamp(static_cast<int>(signal + 0.5F), 0, signal_steps);  // NOLINT(*-incorrect-roundings)
      }
    }
    look_up(light_, pixels);
    compress(pixels);
    look_up(signal_, pixels);
    constexpr LumaWeights bt709 = weights_of(YuvMatrix::bt709);
    for (int x = 0; x < pixels; ++x) {
      const float y = (bt709.red * rgb_[0][x]) + (bt709.green() * rgb_[1][x]) + (bt709.blue * rgb_[2][x]);
      steps_[0][x] = static_cast<int>((219 * y) + 16.5F);
      blue_sums_[x] += (rgb_[2][x] - y) * (112 / (1 - bt709.blue));
      red_sums_[x] += (rgb_[0][x] - y) * (112 / (1 - bt709.red));
    }
    std::copy_n(steps_[0].begin(), pixels, out);
  }

  /// The mean of the `rows` that were mapped since `read_chroma`.
  void write_chroma(std::uint8_t* u, std::uint8_t* v, int pixels, int rows) {
    write_mean(blue_sums_, u, pixels, rows);
    write_mean(red_sums_, v, pixels, rows);
  }

 private:
  using Floats = std::array<float, most>;

  void look_up(const float* table, int pixels) {
    for (int x = 0; x < pixels; ++x) {
      rgb_[0][x] = table[steps_[0][x]];
      rgb_[1][x] = table[steps_[1][x]];
      rgb_[2][x] = table[steps_[2][x]];
    }
  }

  /// One gain for all three channels keeps the hue. Above the knee, the brightest only ever nears white.
  void compress(int pixels) {
    const Matrix m = gamut_;
    const int brightest_step = step_of(1);
    // Integers order as positive floats do, and the compiler vectorises their maximum.
    const auto greater = [](float a, float b) {
      return std::bit_cast<float>(std::max(std::bit_cast<int>(a), std::bit_cast<int>(b)));
    };
    for (int x = 0; x < pixels; ++x) {
      const auto channel = [&](int row) {
        return (m[row] * rgb_[0][x]) + (m[row + 1] * rgb_[1][x]) + (m[row + 2] * rgb_[2][x]);
      };
      const float red = channel(0);
      const float green = channel(3);
      const float blue = channel(6);
      const float peak = greater(greater(red, green), greater(blue, knee));
      const float gain = (peak - (knee * knee)) / (peak * (peak + 1 - (2 * knee)));
      const auto step = [&](float light) { return std::min(step_of(greater(light * gain, darkest)), brightest_step); };
      steps_[0][x] = step(red);
      steps_[1][x] = step(green);
      steps_[2][x] = step(blue);
    }
  }

  void write_mean(Floats& sums, std::uint8_t* out, int pixels, int rows) const {
    const auto level = [](float chroma) { return static_cast<std::uint8_t>(static_cast<int>(chroma + 128.5F)); };
    const float share = 1.0F / static_cast<float>(halved_ ? 2 * rows : rows);
    if (!halved_) {
      for (int x = 0; x < pixels; ++x) out[x] = level(sums[x] * share);
      return;
    }
    if (pixels % 2 != 0) sums[pixels] = sums[pixels - 1];
    for (std::ptrdiff_t x = 0; x < (pixels + 1) / 2; ++x) out[x] = level((sums[2 * x] + sums[(2 * x) + 1]) * share);
  }

  LumaWeights weights_;
  bool full_range_;
  bool halved_;
  Matrix gamut_;
  const float* light_;
  const float* signal_;
  std::array<Floats, 3> offsets_{};
  std::array<std::array<int, most>, 3> steps_{};
  std::array<Floats, 3> rgb_{};
  Floats blue_sums_{};
  Floats red_sums_{};
};

void map_picture(Span& span, const Image& hdr, const Image& sdr) {
  const Color color = hdr.format().color;
  const int rows_per_chroma = color == Color::i420 ? 2 : 1;
  for (int top = 0; top < hdr.height(); top += rows_per_chroma) {
    const int rows = std::min(rows_per_chroma, hdr.height() - top);
    const int chroma_y = top / rows_per_chroma;
    for (int x = 0; x < hdr.width(); x += Span::most) {
      const int pixels = std::min(Span::most, hdr.width() - x);
      const int chroma_x = color == Color::i444 ? x : x / 2;
      span.read_chroma(hdr.row<std::uint16_t>(chroma_y, 1) + chroma_x, hdr.row<std::uint16_t>(chroma_y, 2) + chroma_x,
                       pixels);
      for (int y = top; y < top + rows; ++y) span.map_row(hdr.row<std::uint16_t>(y) + x, sdr.row(y) + x, pixels);
      span.write_chroma(sdr.row(chroma_y, 1) + chroma_x, sdr.row(chroma_y, 2) + chroma_x, pixels, rows);
    }
  }
}

}

Image tone_mapped(const Image& hdr, AVColorTransferCharacteristic transfer, AVColorPrimaries primaries) {
  PixelFormat format = PixelFormat::of(hdr.format().color);
  format.matrix = YuvMatrix::bt709;
  Image sdr(format, hdr.size());
  Span span(hdr.format(), transfer, primaries);
  with_widest_vectors([&] { map_picture(span, hdr, sdr); });
  return sdr;
}

}
