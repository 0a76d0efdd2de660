// Ops that filter regions, and that count tracks.
#include "core/fail.hpp"
#include "ops/class_choice.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/regions.hpp"

namespace skerry {
namespace {

Type some_of_the_regions(const Operation& operation) {
  expect_region(operation, 0);
  return Type::list(Type::region());
}

Param anchor_param() {
  return {
      .name = "anchor",
      .kind = ParamKind::text,
      .doc =
          "The point that stands for a region: the bottom centre of its box, where a person's feet are, or its centre.",
      .fallback = "bottom",
      .choices = {"bottom", "center"}};
}

bool is_shaped(const Type& type, const Shape& shape) {
  if (type.kind() != Kind::tensor || type.is_list() || type.shape().size() != shape.size()) return false;
  return Type::tensor(type.dtype(), shape).admits(type);
}

Type infer_in_zone(const Operation& operation) {
  const Type& zone = operation.inputs[1];
  const bool polygon = is_shaped(zone, {any_size, 2}) && (zone.shape()[0] == any_size || zone.shape()[0] > 2);
  if (!polygon && !is_shaped(zone, {4})) refuse("'zone' takes x1, y1, x2, y2, or three or more rows of x, y");
  return some_of_the_regions(operation);
}

Type infer_crossings(const Operation& operation) {
  expect_region(operation, 0);
  if (!is_shaped(operation.inputs[1], {4}) && !is_shaped(operation.inputs[1], {any_size, 4}))
    refuse("'lines' takes x1, y1, x2, y2, or rows of them");
  const Type number = Type::tensor(DType::i64, {});
  return Type::list(
      Type::record({{"region", Type::region()}, {"line", number}, {"direction", number}, {"count", number}}));
}

const Op& filter_regions_op = define_op({
    .name = "filter_regions",
    .doc = "Filters regions by class, score, size and age, and keeps their order. A region that lacks a tested "
           "attribute is dropped.",
    .ports = {{.doc = "Regions.", .whole = true}},
    .params = {{.name = "classes",
                .kind = ParamKind::texts,
                .doc = "The classes to keep, by index or label.",
                .optional = true},
               {.name = "score", .doc = "The minimum score.", .optional = true},
               {.name = "min_size",
                .kind = ParamKind::size,
                .doc = "The minimum width and height, in pixels.",
                .optional = true,
                .min = 0},
               {.name = "max_size",
                .kind = ParamKind::size,
                .doc = "The maximum width and height, in pixels.",
                .optional = true},
               {.name = "min_age", .doc = "The minimum age of its track, in seconds.", .optional = true, .min = 0}},
    .infer = some_of_the_regions,
    .lower = lower_to_regions,
});

const Op& in_zone_op = define_op({
    .name = "in_zone",
    .doc = "Keeps the regions whose anchor point is inside a zone.",
    .ports = {{.doc = "Regions.", .whole = true},
              {.name = "zone", .doc = "A box of x1, y1, x2, y2, or a polygon as rows of x, y, in pixels."}},
    .params = {anchor_param()},
    .infer = infer_in_zone,
    .lower = lower_to_regions,
});

const Op& crossings_op = define_op({
    .name = "crossings",
    .doc = "Line-crossing counter. Gives an entry for each track that has just crossed a line: its `region`, the index "
           "of the `line`, the `direction`, and the `count` so far for that line and direction. The direction is 1 "
           "from left to right, seen from the line's first end towards its second, and otherwise -1. So over a line "
           "drawn to the right, downwards is 1.",
    .ports = {{.doc = "Regions from track.", .whole = true},
              {.name = "lines", .doc = "One line of x1, y1, x2, y2 in pixels, or rows of them."}},
    .params = {anchor_param(),
               {.name = "margin",
                .doc = "Hysteresis: how far past the line the anchor must be, as a fraction of the box's height, so "
                       "that a box that jitters on the line is not counted.",
                .fallback = CrossingOptions{}.margin,
                .min = 0}},
    .infer = infer_crossings,
    .stateful = true,
});

const Op& first_seen_op = define_op({
    .name = "first_seen",
    .doc = "Passes each track once, on the first frame on which this step sees its id.",
    .ports = {{.doc = "Regions from track.", .whole = true}},
    .infer = some_of_the_regions,
    .stateful = true,
});

}

Value filter_regions(Value regions, const FilterRegionsOptions& options) {
  return step("filter_regions", {regions},
              {{"classes", class_choice(options.classes, options.labels)},
               {"score", options.score},
               {"min_size", options.min_size},
               {"max_size", options.max_size},
               {"min_age", options.min_age}});
}

Value in_zone(Value regions, Value zone, const std::string& anchor) {
  return step("in_zone", {regions, {"zone", zone}}, {{"anchor", anchor}});
}

Value crossings(Value tracks, Value lines, const CrossingOptions& options) {
  return step("crossings", {tracks, {"lines", lines}}, {{"anchor", options.anchor}, {"margin", options.margin}});
}

Value first_seen(Value tracks) { return step("first_seen", {tracks}); }

}
