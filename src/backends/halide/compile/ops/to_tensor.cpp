// The emitter of `to_tensor`: samples a frame or a region, converts its colours, pads and normalises, in one kernel.

#include "backends/halide/compile/ops/planar_yuv.hpp"
#include "backends/halide/compile/ops/point_filter.hpp"
#include "backends/halide/compile/ops/wide_filter.hpp"
#include "backends/halide/compile/table_bounds.hpp"
#include "backends/halide/load/sampling_tables.hpp"
#include "ops/color.hpp"
#include "ops/taps.hpp"

namespace skerry::halide {
namespace {

/// Red, green and blue, as floats.
using Primaries = std::array<Expr, 3>;
using Channel = std::function<Expr(int)>;

Expr real(double number) { return static_cast<float>(number); }

Primaries from_planes(const PixelFormat& format, const Channel& channel) {
  const YuvDecoding decoding(format);
  Primaries primaries;
  for (std::size_t primary = 0; primary < 3; ++primary) {
    const auto [y, u, v] = decoding.weights[primary];
    Expr sum = (channel(0) * real(y)) - real((y * decoding.luma_zero) + ((u + v) * decoding.chroma_zero));
    if (u != 0) sum += channel(1) * real(u);
    if (v != 0) sum += channel(2) * real(v);
    primaries[primary] = Halide::clamp(sum, 0.0F, 255.0F);
  }
  return primaries;
}

Primaries from_packed(const PixelFormat& format, bool overshoots, const Channel& channel) {
  Primaries primaries;
  for (int primary = 0; primary < 3; ++primary) {
    const Halide::Type type = type_of(format.dtype);
    const Expr level = Halide::cast<float>(channel(channel_of(format, primary)));
    primaries[primary] =
        overshoots && type.is_uint() ? Halide::clamp(level, 0.0F, Halide::cast<float>(type.max())) : level;
  }
  return primaries;
}

std::vector<Expr> in_order(const Primaries& primaries, Color color) {
  const auto& [red, green, blue] = primaries;
  if (color == Color::rgb) return {red, green, blue};
  if (color == Color::bgr) return {blue, green, red};
  return {(red * real(gray_weights[0])) + (green * real(gray_weights[1])) + (blue * real(gray_weights[2]))};
}

Expr content_side(const NodeBuilder& node, BoxEntry side) { return table_entry(node.table(content_box_table), side); }
Expr covers_row(const NodeBuilder& node, const Expr& y) {
  return y >= content_side(node, box_top) && y < content_side(node, box_bottom);
}
Expr covers(const NodeBuilder& node, const Expr& x, const Expr& y) {
  return x >= content_side(node, box_left) && x < content_side(node, box_right) && covers_row(node, y);
}

using Sampler = std::function<Primaries(Expr x, Expr y)>;

/// They leave out the padding, and do nothing unless they are `chosen`.
GatherLoops loops_of(const NodeBuilder& node, const Sampling& sampling, const Expr& chosen) {
  if (sampling.fit != Fit::letterbox) return {node.stages(), {0, Halide::select(chosen, node.width(), 0)}};
  const Expr left = Halide::clamp(content_side(node, box_left), 0, node.width());
  const Expr right = Halide::clamp(content_side(node, box_right), left, node.width());
  return {
      node.stages(), {left, Halide::select(chosen, right - left, 0)}, [node](Expr y) { return covers_row(node, y); }};
}

Sampler from_samples(const NodeBuilder& node, const Sampling& sampling, const Func& sampled) {
  const PixelFormat format = node.operation().inputs[0].format();
  const bool overshoots = at_points(sampling.interpolation) == Interpolation::cubic;
  return [=](Expr x, Expr y) {
    const Channel channel = [&](int c) -> Expr { return sampled(x, y, c); };
    return format.planar() ? from_planes(format, channel) : from_packed(format, overshoots, channel);
  };
}

Sampler wide_sampler(const NodeBuilder& node) {
  const PixelFormat& given = node.operation().inputs[0].format();
  const PixelFormat format = given.planar() ? PixelFormat::of(Color::rgb) : given;
  const Pixels filtered = filter_wide(node, given.planar() ? decode_yuv(node, format) : node.image(0),
                                      Sampling(node.params()).interpolation);
  return [=](Expr x, Expr y) { return from_packed(format, false, [&](int c) { return filtered(x, y, c); }); };
}

/// Whether the tensor has the very pixels of a packed picture, so that nothing needs sampling.
bool keeps_pixels(const Operation& operation) {
  const Sampling sampling(operation.params);
  return operation.inputs.size() == 1 && !operation.inputs[0].format().planar() && !sampling.size.known() &&
         !sampling.sizing.resizes() && sampling.fit == Fit::stretch && !sampling.warp;
}

/// Some modes have a faster path for axis-aligned regions. The kernel has both, and gives one of them no columns.
Sampler sampler(const NodeBuilder& node, const Sampling& sampling) {
  if (keeps_pixels(node.operation())) {
    return [source = node.image(0), format = node.operation().inputs[0].format()](Expr x, Expr y) {
      return from_packed(format, false, [&](int c) { return source(x, y, c); });
    };
  }
  const Interpolation mode = sampling.interpolation;
  const auto sample = [&](const Expr& chosen) { return sample_points(node, loops_of(node, sampling, chosen), mode); };
  const Expr always = Halide::Internal::const_true();
  if (!is_wide(mode) && !interleaves_rows(node, mode)) return from_samples(node, sampling, sample(always));
  if (node.operation().inputs.size() == 1)
    return is_wide(mode) ? wide_sampler(node)
                         : from_samples(node, sampling, sample_axis_aligned(node, loops_of(node, sampling, always)));

  const Expr rotated = region_is_rotated(node);
  if (!is_wide(mode)) {
    const Halide::Var x("x");
    const Halide::Var y("y");
    const Halide::Var c("c");
    Func either;
    either(x, y, c) = Halide::select(rotated, sample(rotated)(x, y, c),
                                     sample_axis_aligned(node, loops_of(node, sampling, !rotated))(x, y, c));
    return from_samples(node, sampling, either);
  }
  return
      [rotated, at_points = from_samples(node, sampling, sample(rotated)), wide = wide_sampler(node)](Expr x, Expr y) {
        Primaries chosen = wide(x, y);
        const Primaries other = at_points(x, y);
        for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = Halide::select(rotated, other[i], chosen[i]);
        return chosen;
      };
}

void define_to_tensor(const NodeBuilder& node) {
  const Sampling sampling(node.params());
  const Sampler sample = sampler(node, sampling);
  Pixels tensor = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> channels = in_order(sample(x, y), sampling.color);
    for (std::size_t c = 0; c < channels.size(); ++c) {
      Expr level = channels[c];
      if (sampling.fit == Fit::letterbox) level = Halide::select(covers(node, x, y), level, real(sampling.pad[c]));
      channels[c] = saturate(type_of(sampling.dtype), (level * real(sampling.gain[c])) + real(sampling.offset[c]));
    }
    return channels;
  });
  tensor.lanes = GatherLoops::lanes;
  node.emit(tensor);
}

const bool added = add_emitter({
    .op = "to_tensor",
    .define = define_to_tensor,
    .reads = [](const Operation& operation) { return keeps_pixels(operation) ? Reads::rows : Reads::anywhere; },
    .layout =
        [](const Operation& operation) {
          return Sampling(operation.params).channels_last ? Layout::nhwc : Layout::nchw;
        },
});

}
}
