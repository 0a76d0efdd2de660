#include "backends/halide/compile/ops/point_filter.hpp"

#include "backends/halide/compile/prefetch.hpp"
#include "backends/halide/compile/table_bounds.hpp"
#include "backends/halide/load/sampling_tables.hpp"
#include "ops/taps.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;

/// Along one axis, as `AxisFilter` gives it.
struct Window {
  Expr first;
  std::vector<Expr> weights;
};

Window window_at(const Expr& centre, const Expr& length, int taps) {
  const Expr last = length - 1;
  const auto inside = [&](const Expr& first) { return Halide::max(Halide::min(first, length - taps), 0); };
  const auto bounded = [&](const Expr& at, int margin) {
    return Halide::max(Halide::min(at, cast<float>(last + margin)), -margin);
  };
  if (taps == 1) return {inside(cast<int>(bounded(centre, 0))), {1.0F}};
  if (taps == 2) {
    const Expr position = bounded(centre - 0.5F, 0);
    const Expr first = inside(cast<int>(position));
    return {first, {1 - (position - first), position - first}};
  }
  const Expr position = bounded(centre - 0.5F, 2);
  const Expr wanted = cast<int>(Halide::floor(position)) - 1;
  const std::vector<Expr> unfolded = cubic_weights(position - Halide::floor(position));
  Window window{inside(wanted), std::vector<Expr>(taps, 0.0F)};
  for (int k = 0; k < taps; ++k)
    for (int tap = 0; tap < taps; ++tap)
      window.weights[k] +=
          Halide::select(Halide::clamp(wanted + tap, 0, last) == window.first + k, unfolded[tap], 0.0F);
  return window;
}

class PointFilter {
 public:
  PointFilter(const NodeBuilder& node, Interpolation mode)
      : node_(node), format_(node.operation().inputs[0].format()), mode_(mode), taps_(point_taps(mode)) {}

  Func sample(GatherLoops& loops) {
    const Expr choice = may_rotate() && !only_rotated() ? region_is_rotated(node_) : Expr();
    located_ = loops.locate([&](Expr x, Expr y) { return locate(x, y); }, choice);
    std::vector<Gathered> gathered;
    gathered.reserve(format_.planes());
    for (int plane = 0; plane < format_.planes(); ++plane)
      gathered.push_back(loops.gather({.plane = node_.buffer(0, plane),
                                       .channels = format_.plane_channels(plane),
                                       .first_layer = plane,
                                       .side = taps_}));
    return loops.mix([&](Expr x, Expr y) {
      std::vector<Expr> channels;
      for (int plane = 0; plane < format_.planes(); ++plane)
        for (int c = 0; c < format_.plane_channels(plane); ++c)
          channels.push_back(mix(plane, x, y, [&](int row, int tap) {
            return gathered[plane](x, y, row, (tap * format_.plane_channels(plane)) + c);
          }));
      return channels;
    });
  }

  Func sample_interleaved(GatherLoops& loops) {
    interleaved_ = true;
    std::vector<Gathered> kinds{gather_interleaved(loops, 0)};
    if (format_.planar()) kinds.push_back(gather_interleaved(loops, 1));
    return loops.mix([&](Expr x, Expr y) {
      std::vector<Expr> channels;
      for (int kind = 0; kind < std::ssize(kinds); ++kind) {
        const int count = kind == 0 ? format_.plane_channels(0) : 2;
        for (int c = 0; c < count; ++c)
          channels.push_back(
              mix(kind, x, y, [&](int row, int tap) { return kinds[kind](x, y, 0, (2 * ((tap * count) + c)) + row); }));
      }
      channels[0] = with_rows_prefetched(x, Halide::min(y + 2, node_.height() - 1), channels[0]);
      return channels;
    });
  }

 private:
  bool may_rotate() const { return node_.operation().inputs.size() > 1 && !interleaved_; }
  bool only_rotated() const { return is_wide(mode_) || interleaves_rows(node_, mode_); }
  /// Linear weights add up to 1, so the first needs no room.
  int first_weight() const { return taps_ == 4 ? 0 : 1; }

  Window from_tables(int plane, int axis, const Expr& i) const {
    Window window{node_.table(point_start_table)(i, start_row(plane, axis))};
    for (int tap = 0; tap < taps_; ++tap)
      window.weights.push_back(node_.table(point_weight_table)(i, weight_row(plane, axis, tap, taps_)));
    return window;
  }

  Window from_map(int plane, int axis, const Expr& x, const Expr& y) const {
    const Halide::ImageParam map = node_.table(rotation_table);
    const auto row = [&](int i) {
      return (map(3 * i, 0) * (x + 0.5F)) + ((map((3 * i) + 1, 0) * (y + 0.5F)) + map((3 * i) + 2, 0));
    };
    const Pixels source = node_.image(0, plane);
    const auto scale = static_cast<float>(to_plane(format_, plane).m[4 * axis]);
    // A window's start and its weights each work this out. If they rounded apart, it would move by a whole pixel.
    const Expr centre = Halide::strict_float(row(axis) * (1 / row(2)) * scale);
    return window_at(centre, axis == x_axis ? source.width : source.height, taps_);
  }

  Window window(int plane, int axis, const Expr& x, const Expr& y) const {
    if (only_rotated()) return from_map(plane, axis, x, y);
    if (!may_rotate()) return from_tables(plane, axis, axis == x_axis ? x : y);
    // A rotated region has empty tables, and a device works out both windows.
    Window window = from_tables(plane, axis, Halide::select(region_is_rotated(node_), 0, axis == x_axis ? x : y));
    const Window rotated = from_map(plane, axis, x, y);
    const auto choose = [&](Expr& value, const Expr& other) {
      value = Halide::select(region_is_rotated(node_), other, value);
    };
    choose(window.first, rotated.first);
    for (int tap = 0; tap < taps_; ++tap) choose(window.weights[tap], rotated.weights[tap]);
    return window;
  }

  /// Where each plane's window starts, and then the weights, unless they always come from the tables.
  std::vector<Expr> locate(const Expr& x, const Expr& y) const {
    std::vector<Expr> layers;
    std::vector<Expr> weights;
    for (int plane = 0; plane < format_.planes(); ++plane) {
      const Window horizontal = window(std::min(plane, 1), x_axis, x, y);
      const Window vertical = window(std::min(plane, 1), y_axis, x, y);
      layers.push_back((horizontal.first * format_.plane_channels(plane)) +
                       (vertical.first * node_.buffer(0, plane).dim(1).stride()));
      if (plane > 1 || !may_rotate()) continue;
      for (const Window& axis : {horizontal, vertical})
        for (int tap = first_weight(); tap < taps_; ++tap)
          weights.push_back(Halide::reinterpret<int>(axis.weights[tap]));
    }
    layers.insert(layers.end(), weights.begin(), weights.end());
    return layers;
  }

  Expr weight(int plane, int axis, int tap, const Expr& x, const Expr& y) const {
    if (!may_rotate()) return from_tables(plane, axis, axis == x_axis ? x : y).weights[tap];
    const int before = ((2 * std::min(plane, 1)) + axis) * (taps_ - first_weight());
    return Halide::reinterpret<float>(located_(x, y, format_.planes() + before + tap - first_weight()));
  }

  Expr mix(int plane, const Expr& x, const Expr& y, const std::function<Expr(int row, int tap)>& pixel) const {
    const auto along = [&](int axis, const std::function<Expr(int)>& at) {
      if (taps_ == 1) return at(0);
      if (taps_ == 2) return at(0) + (weight(plane, axis, 1, x, y) * (at(1) - at(0)));
      Expr sum = 0.0F;
      for (int tap = 0; tap < taps_; ++tap) sum += weight(plane, axis, tap, x, y) * at(tap);
      return sum;
    };
    return along(y_axis, [&](int row) { return along(x_axis, [&](int tap) { return cast<float>(pixel(row, tap)); }); });
  }

  /// The channels of the first plane, or else of the others, with both rows interleaved: so that all that one output
  /// pixel mixes lies in one run.
  Gathered gather_interleaved(GatherLoops& loops, int kind) const {
    const Pixels plane = node_.image(0, kind);
    const Pixels interleaved = Pixels::by_pixel(plane.width, node_.height(), [&](Expr x, Expr y) {
      std::vector<Expr> samples;
      for (int index = kind; index < (kind == 0 ? 1 : format_.planes()); ++index)
        for (int c = 0; c < format_.plane_channels(index); ++c)
          for (int tap = 0; tap < taps_; ++tap)
            samples.push_back(node_.image(0, index)(x, source_row(kind, tap, y), c));
      return samples;
    });
    const Pixels kept = node_.stages().keep(interleaved, Keep::row, source_columns(node_, kind));
    return loops.gather(kept, taps_ * interleaved.channels,
                        [&](Expr x) { return from_tables(kind, x_axis, x).first * interleaved.channels; });
  }

  /// The rows that a shrunken picture takes lie too far apart for the hardware prefetcher.
  Expr with_rows_prefetched(const Expr& x, const Expr& y, Expr value) const {
    for (int plane = 0; plane < format_.planes(); ++plane)
      for (int tap = 0; tap < taps_; ++tap)
        value = with_prefetch(node_.stages().target(), node_.buffer(0, plane).parameter(),
                              from_tables(plane, x_axis, x).first * format_.plane_channels(plane),
                              source_row(plane, tap, y), value);
    return value;
  }

  Expr source_row(int kind, int tap, const Expr& y) const {
    return Halide::clamp(from_tables(kind, y_axis, y).first + tap, 0, node_.image(0, kind).height - 1);
  }

  const NodeBuilder& node_;
  PixelFormat format_;
  Interpolation mode_;
  int taps_;
  bool interleaved_ = false;
  Func located_;
};

}

std::vector<Expr> cubic_weights(const Expr& f) {
  const float slope = opencv_cubic_slope;
  const auto inner = [&](const Expr& d) { return ((((slope + 2) * d) - (slope + 3)) * d * d) + 1; };
  return {slope * f * (1 - f) * (1 - f), inner(f), inner(1 - f), slope * f * f * (1 - f)};
}

Expr region_is_rotated(const NodeBuilder& node) { return node.table(rotation_table).width() > 0; }

bool interleaves_rows(const NodeBuilder& node, Interpolation mode) {
  return mode == Interpolation::linear && !node.stages().on_device();
}

Func sample_axis_aligned(const NodeBuilder& node, GatherLoops loops) {
  return PointFilter(node, Interpolation::linear).sample_interleaved(loops);
}

Func sample_points(const NodeBuilder& node, GatherLoops loops, Interpolation mode) {
  return PointFilter(node, mode).sample(loops);
}

}
