#include <algorithm>

#include "backends/halide/compile/rearrange.hpp"
#include "backends/halide/compile/windows.hpp"
#include "backends/halide/load/tables.hpp"
#include "ops/concat.hpp"
#include "ops/image_rules.hpp"
#include "ops/tensors/image_slices.hpp"

// A stage has room for whatever columns its readers ask for, and an input does not. So the ops that shift columns read
// from a kept row.

namespace skerry::halide {
namespace {

Pixels moved(const NodeBuilder& node, const Pixels& source, const Expr& right, const std::function<Expr(Expr)>& row) {
  Pixels pixels =
      source.element.defined()
          ? Pixels::by_element(node.width(), node.height(), source.channels,
                               [&](Expr i, Expr y) { return source.element(i - (right * source.channels), row(y)); })
          : Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
              std::vector<Expr> channels(source.channels);
              for (int c = 0; c < source.channels; ++c) channels[c] = source(x - right, row(y), c);
              return channels;
            });
  pixels.cost = source.cost + 1;
  pixels.lanes = source.lanes;
  return pixels;
}

void define_crop(const NodeBuilder& node) {
  const int left = node.params().integer("x");
  const Pixels source = node.image(0);
  // No vector reaches past the end of a wide crop, so it can be read where it lies.
  const bool in_place = source.in_memory() && node.params().size("size").width >= max_lanes;
  const Pixels row = in_place ? source : node.stages().keep(source, Keep::row, Columns{left, node.width()});
  Pixels cropped = moved(node, row, -left, [&](Expr y) { return y + node.params().integer("y"); });
  if (in_place) cropped.cost = 0;
  node.emit(cropped);
}

std::pair<int, int> cropped_columns(const Operation& crop) {
  const int margin = crop.params.has("margin") ? crop.params.size("margin").width : 0;
  return {crop.params.integer("x"), crop.params.size("size").width + margin};
}

/// Where a slice that is not empty starts, on a side of this length.
Expr slice_start(const Params& params, std::string_view name, const Expr& length) {
  constexpr std::int64_t far = 1 << 30;
  const int start = static_cast<int>(std::clamp(tensors::image_slice(params, name).start.value_or(0), -far, far));
  return start >= 0 ? Expr(start) : Halide::max(length + start, 0);
}

void define_slice(const NodeBuilder& node) {
  const Pixels source = node.image(0);
  const Expr left = slice_start(node.params(), "columns", source.width);
  const Expr top = slice_start(node.params(), "rows", source.height);
  const Pixels row = node.stages().keep(source, Keep::row, Columns{left, node.width()});
  node.emit(moved(node, row, -left, [&](Expr y) { return y + top; }));
}

/// Halide reverses a vector by itself, which serves for one channel.
Pixels mirrored(const NodeBuilder& node) {
  const Pixels source = node.image(0);
  if (source.channels > 1) return tap_columns(node, 1)[0];
  const Pixels row = node.stages().keep(source, Keep::row);
  return like_pixels(source, 2, [&](Expr x, Expr y) { return row.element(source.width - 1 - x, y); });
}

void define_flip(const NodeBuilder& node) {
  const std::string& direction = node.params().text("direction");
  const Pixels source = direction == "vertical" ? node.image(0) : mirrored(node);
  node.emit(moved(node, source, 0, [&](Expr y) { return direction == "horizontal" ? y : node.height() - 1 - y; }));
}

void define_transpose(const NodeBuilder& node) {
  const Pixels source = node.image(0);
  if (!node.stages().on_device()) {
    // Short strips would use only a part of each cache line that they fetch.
    node.stages().add_halo(16 / source.type().bytes());
    Pixels turned = transposed(node.stages(), source, Keep::strip, {0, source.width});
    turned.width = node.width();
    turned.height = node.height();
    return node.emit(turned);
  }
  node.emit(Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> values(source.channels);
    for (int c = 0; c < source.channels; ++c) values[c] = source(y, x, c);
    return values;
  }));
}

void define_pad(const NodeBuilder& node) {
  const Params& params = node.params();
  const Pixels source = node.image(0);
  const std::vector<double> values = per_channel(params.numbers("value"), source.channels, "value");
  const Border border{border_of(params).mode, values[0]};
  const int left = params.integer("left");
  const int top = params.integer("top");
  const Pixels row = node.stages().keep_with_border(with_vertical_border(source, border), Keep::row, border,
                                                    std::max(left, params.integer("right")));
  const Pixels padded = moved(node, row, left, [&](Expr y) { return y - top; });
  if (border.mode != Border::Mode::constant || std::ranges::count(values, values[0]) == source.channels)
    return node.emit(padded);
  node.emit(Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    const Expr inside = x >= left && x < left + source.width && y >= top && y < top + source.height;
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c)
      channels[c] = Halide::select(inside, padded(x, y, c), saturate(source.type(), Expr(values[c])));
    return channels;
  }));
}

Reads pad_reads(const Operation& pad) { return pad.params.text("border") == "wrap" ? Reads::anywhere : Reads::rows; }

Pixels channels_joined(const NodeBuilder& node) {
  int cost = 1;
  Pixels joined = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> channels;
    for (std::size_t input = 0; input < node.operation().inputs.size(); ++input) {
      const Pixels part = node.image(input);
      cost = std::max(cost, part.cost);
      for (int c = 0; c < part.channels; ++c) channels.push_back(part(x, y, c));
    }
    return channels;
  });
  joined.cost = cost;
  return joined;
}

void define_concat(const NodeBuilder& node) {
  const std::size_t axis = concat_axis(node.operation());
  if (axis == 2) return node.emit(channels_joined(node));
  const int channels = node.operation().output.format().channels;
  node.emit(Pixels::by_element(node.width(), node.height(), channels, [&](Expr i, Expr y) {
    Expr value;
    Expr start = 0;
    for (std::size_t input = 0; input < node.operation().inputs.size(); ++input) {
      const Pixels part = node.stages().keep(node.image(input), Keep::row);
      const Expr own =
          axis == 0 ? part.element(i, Halide::clamp(y - start, 0, part.height - 1)) : part.element(i - start, y);
      value = input == 0 ? own : Halide::select((axis == 0 ? y : i) >= start, own, value);
      start += axis == 0 ? part.height : part.width * channels;
    }
    return value;
  }));
}

Verdict supports_concat(const Operation& operation) {
  if (operation.output.kind() != Kind::image) return Verdict::no("it joins only images");
  if (concat_axis(operation) < 2 && operation.inputs.size() > 2)
    return Verdict::no("every part would be read for every pixel");
  return Verdict::if_fused("alone, it only copies");
}

Verdict only_copies(const Operation& /*operation*/) { return Verdict::if_fused("alone, it only copies"); }
Verdict supports_slice(const Operation& slice) {
  for (const char* name : {"rows", "columns"})
    if (tensors::image_slice(slice.params, name).step != 1) return Verdict::no("it takes slices with a step of 1");
  return only_copies(slice);
}
Verdict supports_flip(const Operation& flip) {
  return flip.params.text("direction") == "vertical" ? only_copies(flip) : Verdict::yes();
}
Reads other_rows(const Operation& /*operation*/) { return Reads::rows; }

const bool added = add_emitter({"crop", define_crop, only_copies, other_rows, {}, cropped_columns}) &&
                   add_emitter({"crop_with_margin", define_crop, only_copies, other_rows, {}, cropped_columns}) &&
                   add_emitter({"slice_image", define_slice, supports_slice, other_rows}) &&
                   add_emitter({"flip", define_flip, supports_flip,
                                [](const Operation& flip) {
                                  return flip.params.text("direction") == "horizontal" ? Reads::nearby : Reads::rows;
                                }}) &&
                   add_emitter({"transpose", define_transpose, {}, [](const Operation&) { return Reads::anywhere; }}) &&
                   add_emitter({"pad", define_pad, only_copies, pad_reads}) &&
                   add_emitter({"concat", define_concat, supports_concat, [](const Operation& concat) {
                                  return concat_axis(concat) == 2 ? Reads::nearby : Reads::rows;
                                }});

}
}
