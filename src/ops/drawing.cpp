#include "skerry/ops/drawing.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hiding.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/text_template.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

bool paintable(const PixelFormat& format) {
  return format.color == Color::bgr || format.color == Color::rgb ||
         (format.color == Color::plain && format.channels == 3);
}

Value as_paintable(const Value& given) {
  const Value image = as_picture(given);
  const bool ready = image.type().kind() != Kind::image || paintable(image.type().format());
  return ready ? image : step("convert_color", {image}, {{"to", Color::bgr}});
}

Type painted_type(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_pixel_dtype(image);
  if (operation.params.has("color") && operation.params.numbers("color").size() != 3)
    refuse("'color' takes red, green and blue, as in [255, 200, 0]");
  const Color color = image.format().color == Color::rgb ? Color::rgb : Color::bgr;
  return Type::image(PixelFormat::of(color), within_limits(image.size()));
}

Type infer_draw(const Operation& operation) {
  for (std::size_t i = 1; i < operation.inputs.size(); ++i) {
    const Type& type = operation.inputs[i];
    if (operation.ports[i] == "text") {
      if (type.kind() != Kind::classes)
        refuse("'text' takes what classify gives, not {}; to write numbers on regions, use draw_text", to_string(type));
      if (type.is_list() && !operation.find("regions")) refuse("'text' is a list, so it needs its 'regions'");
    } else if (type.kind() != Kind::image || type.format().channels != 1) {
      expect_region(operation, i);
    }
  }
  if (operation.params.has("links") && operation.params.tensor("links").elements() % 2 != 0)
    refuse("'links' takes pairs of points, as in [[0, 1], [1, 2]]");
  return painted_type(operation);
}

/// Converts the picture, and the inputs at `regions`.
std::optional<Value> lower_drawing(const Operation& operation, std::span<const Value> inputs) {
  std::size_t index = 0;
  return converted(operation, inputs, as_paintable, [&](const Value& value) {
    return operation.ports[++index] == "regions" ? as_regions(value) : value;
  });
}

Type infer_draw_lines(const Operation& operation) {
  const Type& lines = operation.inputs[1];
  const Shape& shape = lines.shape();
  const std::int64_t columns = lines.kind() == Kind::tensor && !shape.empty() ? shape[shape.size() - 1] : 0;
  if (lines.kind() != Kind::region && columns != 2 && columns != 4)
    refuse("'lines' takes rows of x1, y1, x2, y2, rows of x, y, or regions with points");
  return painted_type(operation);
}

std::vector<Param> with_pen(std::vector<Param> params) {
  params.push_back({.name = "color",
                    .kind = ParamKind::integers,
                    .doc = "[red, green, blue]. The default differs by id or class.",
                    .optional = true,
                    .min = 0,
                    .max = 255});
  params.push_back({.name = "thickness",
                    .kind = ParamKind::integer,
                    .doc = "The line width, in pixels. The default grows with the frame.",
                    .optional = true,
                    .min = 1,
                    .max = 255});
  return params;
}

const Op& draw_op = define_op({
    .name = "draw",
    .doc = "Draws boxes, labels, track ids, keypoints and masks on an 8-bit colour copy of an image.",
    .ports =
        {{.doc = "An image."},
         {.name = "regions",
          .doc = "Regions, or gray images that are masks of the whole frame.",
          .min = 0,
          .max = Port::many,
          .whole = true},
         {.name = "text", .doc = "Classes for the first of `regions`, or for the frame.", .min = 0, .whole = true}},
    .params = with_pen({
        {.name = "boxes", .kind = ParamKind::flag, .doc = "Draws each region's outline.", .fallback = true},
        {.name = "labels", .kind = ParamKind::flag, .doc = "Draws ids, labels and scores.", .fallback = true},
        {.name = "links",
         .kind = ParamKind::tensor,
         .doc = "Pairs of keypoint indices to join with lines, as in a skeleton. 17 points with scores get COCO's "
                "skeleton.",
         .optional = true},
    }),
    .infer = infer_draw,
    .lower = lower_drawing,
    .geometry = Geometry::kept,
});

const Op& draw_lines_op = define_op({
    .name = "draw_lines",
    .doc = "Draws line segments or polylines on an 8-bit colour copy of an image.",
    .ports = {{.doc = "An image."},
              {.name = "lines",
               .doc = "Segments, as rows of x1, y1, x2, y2; one polyline, as rows of x, y; or regions, whose points "
                      "are a polyline each.",
               .whole = true}},
    .params = with_pen({{.name = "closed",
                         .kind = ParamKind::flag,
                         .doc = "Closes each polyline into a polygon.",
                         .fallback = false}}),
    .infer = infer_draw_lines,
    .lower = lower_drawing,
    .geometry = Geometry::kept,
});

Type infer_draw_text(const Operation& operation) {
  const std::size_t fields = TextTemplate(operation.params.text("text")).fields();
  const std::optional<std::size_t> regions = operation.find("regions");
  const std::size_t values = regions.value_or(operation.inputs.size()) - 1;
  if (fields != values) refuse("'text' has {} {{}} for {} 'values'; give one value for each", fields, values);
  if (regions) expect_region(operation, *regions);
  for (const Type& type : std::span(operation.inputs).subspan(1, values))
    if (type.kind() != Kind::tensor && type.kind() != Kind::classes && type.kind() != Kind::region)
      refuse("'values' takes numbers, classes and regions, not {}", to_string(type));
  if (operation.params.numbers("at").size() != 2) refuse("'at' takes x and y, as in [10, -10]");
  return painted_type(operation);
}

std::optional<Value> lower_draw_text(const Operation& operation, std::span<const Value> inputs) {
  const auto is_list = [](const Value& value) { return value.type().is_list(); };
  if (is_list(inputs[0]) && std::ranges::any_of(inputs.subspan(1), is_list))
    refuse("each of its pictures would show all of a list; draw on the frame instead, with the crops' 'regions'");
  return lower_drawing(operation, inputs);
}

const Op& draw_text_op = define_shadowable_op({
    .name = "draw_text",
    .doc = "Draws text, with values formatted into it, on an 8-bit colour copy of an image.",
    .ports = {{.doc = "An image."},
              {.name = "values",
               .doc = "One for each `{}`. A tensor shows its numbers, classes the best one's label, regions their "
                      "labels, and a skipped value a dash. With decimals, classes and regions show their scores.",
               .min = 0,
               .max = Port::many,
               .whole = true},
              {.name = "regions",
               .doc = "Draws the text below each of these, with its own entry of each list among `values`.",
               .min = 0,
               .whole = true}},
    .params = {{.name = "text",
                .kind = ParamKind::text,
                .doc = "One or more lines. `{}` is the next value, `{:.2f}` has two decimals, `{:.0%}` is a "
                       "percentage, and `{{` and `}}` are braces."},
               {.name = "at",
                .kind = ParamKind::numbers,
                .doc = "[x, y] of the text's top left corner. A negative number places its right or bottom side, from "
                       "that of the image, or of the bottom side of each region's box.",
                .fallback = std::vector<double>{0, 0},
                .min = -max_side,
                .max = max_side},
               {.name = "height",
                .kind = ParamKind::integer,
                .doc = "The height of a capital, in pixels. The default grows with the frame.",
                .optional = true,
                .min = 4,
                .max = 1000},
               {.name = "color",
                .kind = ParamKind::integers,
                .doc = "[red, green, blue] of the box behind the text. The letters are black or white to suit it.",
                .fallback = std::vector<double>{0, 0, 0},
                .min = 0,
                .max = 255}},
    .infer = infer_draw_text,
    .lower = lower_draw_text,
    .geometry = Geometry::kept,
});

bool is_list_with(const Type& type, std::initializer_list<std::string_view> fields) {
  return type.is_list() && type.kind() == Kind::record && std::ranges::all_of(fields, [&](std::string_view name) {
           return std::ranges::count(type.fields(), name, &Type::Fields::value_type::first) > 0;
         });
}

/// The totals are steps of their own, so that drawing has no state, and frames are drawn side by side.
std::optional<Value> lower_draw_counts(const Operation& operation, std::span<const Value> inputs) {
  if (inputs.size() == 1) refuse("it has nothing to draw; give it 'lines' or a 'zone'");
  std::vector<Argument> arguments{as_paintable(inputs[0])};
  for (std::size_t index = 1; index < inputs.size(); ++index) {
    const std::string& port = operation.ports[index];
    Value value = inputs[index];
    if (port == "lines") expect_lines(operation, index);
    if (port == "zone") expect_zone(operation, index);
    if (port == "crossings") {
      if (!operation.find("lines")) refuse("'crossings' needs its 'lines'; give it those too");
      if (!is_list_with(value.type(), {"line", "direction", "count"})) refuse("'crossings' takes what crossings gives");
      value = step("skerry:total_crossings", {value, {"lines", inputs[1]}});
    }
    if (port == "inside") {
      if (!operation.find("zone")) refuse("'inside' needs its 'zone'; give it that too");
      if (is_list_with(value.type(), {"region"})) value = value["region"];
      if (value.type().kind() != Kind::region) refuse("'inside' takes what in_zone or dwell gives");
      value = step("skerry:total_visitors", {value});
    }
    arguments.emplace_back(port, value);
  }
  return step("skerry:draw_totals", std::move(arguments), operation.params);
}

std::vector<Port> counts_ports() {
  const auto optional = [](Port port) {
    port.min = 0;
    port.whole = true;
    return port;
  };
  return {{.doc = "An image."},
          optional(lines_port()),
          optional({.name = "crossings", .doc = "What crossings gives for those lines."}),
          optional(zone_port()),
          optional({.name = "inside", .doc = "What in_zone or dwell gives for that zone."})};
}

const Op& draw_counts_op = define_shadowable_op({
    .name = "draw_counts",
    .doc =
        "Draws counting lines and a zone on an 8-bit colour copy of an image. A line has an arrow for each direction, "
        "with its crossings so far. A zone has the number inside, and the number of tracks that have been there.",
    .ports = counts_ports(),
    .params = with_pen({}),
    .lower = lower_draw_counts,
    .geometry = Geometry::kept,
});

const Op& draw_totals_op = define_shadowable_op({
    .name = "draw_totals",
    .doc = "draw_counts, given what total_crossings and total_visitors make of its inputs.",
    .ports = counts_ports(),
    .params = with_pen({}),
    .infer = painted_type,
    .internal = true,
    .geometry = Geometry::kept,
});

const Op& total_crossings_op = define_shadowable_op({
    .name = "total_crossings",
    .doc = "A row for each line, with its counts so far in the directions 1 and -1.",
    .ports = {{.whole = true}, {.name = "lines"}},
    .infer = [](const Operation&) { return Type::tensor(DType::i64, {any_size, 2}); },
    .stateful = true,
    .sized_by_data = true,
    .internal = true,
});

const Op& total_visitors_op = define_shadowable_op({
    .name = "total_visitors",
    .doc = "How many regions the list last had, and how many ids it has had in all.",
    .ports = {{.whole = true}},
    .infer = [](const Operation&) { return Type::tensor(DType::i64, {2}); },
    .stateful = true,
    .internal = true,
});

Op hiding_op(std::string name, std::string doc) {
  return {
      .name = std::move(name),
      .doc = std::move(doc),
      .ports = {{.doc = "An image."},
                {.name = "regions", .doc = "The parts to hide.", .max = Port::many, .whole = true}},
      .params =
          {{.name = "detail",
            .kind = ParamKind::integer,
            .doc = "The resolution that is left: the number of cells along a region's longer side, whatever its size.",
            .fallback = 6,
            .min = 1,
            .max = max_side}},
      .infer =
          [](const Operation& operation) {
            const Type& image = image_input(operation);
            expect_dtype(image, {DType::u8, DType::u16, DType::i16, DType::f32});
            for (std::size_t i = 1; i < operation.inputs.size(); ++i) expect_region(operation, i);
            return image;
          },
      .lower =
          [](const Operation& operation, std::span<const Value> inputs) {
            return converted(operation, inputs, as_packed_picture, as_regions);
          },
      .may_skip = true,
      .geometry = Geometry::kept,
  };
}

const Op& blur_regions_op = define_op(hiding_op(
    "blur_regions",
    "Blurs regions of an image, to hide faces or plates. It is skipped on a frame whose regions were skipped."));
const Op& pixelate_regions_op = define_op(hiding_op(
    "pixelate_regions",
    "Pixelates regions of an image, to hide faces or plates. It is skipped on a frame whose regions were skipped."));
[[maybe_unused]] const bool both_hide = mark_as_hiding(blur_regions_op) && mark_as_hiding(pixelate_regions_op);

Params pen_params(const std::optional<Rgb>& color, std::optional<int> thickness) {
  Params params{{"thickness", thickness}};
  if (color) params.set("color", std::vector<double>(color->begin(), color->end()));
  return params;
}

}

Value draw(Value image, const std::vector<Value>& regions, const DrawOptions& options) {
  std::vector<Argument> arguments{image};
  for (const Value& each : regions) arguments.emplace_back("regions", each);
  if (options.text) arguments.emplace_back("text", *options.text);
  Params params = pen_params(options.color, options.thickness);
  params.set("boxes", options.boxes).set("labels", options.labels);
  std::vector<double> links;
  for (const auto& link : options.links) links.insert(links.end(), link.begin(), link.end());
  if (!links.empty()) params.set("links", Tensor::of(DType::f64, {std::ssize(options.links), 2}, links));
  return step("draw", std::move(arguments), params);
}

Value draw_lines(Value image, Value lines, const LineOptions& options) {
  return step("draw_lines", {image, {"lines", lines}},
              pen_params(options.color, options.thickness).set("closed", options.closed));
}

Value blur_regions(Value image, Value regions, int detail) {
  return step("blur_regions", {image, {"regions", regions}}, {{"detail", detail}});
}

Value pixelate_regions(Value image, Value regions, int detail) {
  return step("pixelate_regions", {image, {"regions", regions}}, {{"detail", detail}});
}

}
