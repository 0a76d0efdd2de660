// Ops that choose among regions, and that tell where tracks go.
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
  return {.name = "anchor",
          .kind = ParamKind::text,
          .doc = "Where a region is: at the middle of its box's bottom side, as a person's feet are, or at its centre.",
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
    .doc = "The regions that pass every test given, in their order. One that lacks what a test needs fails it.",
    .ports = {{.doc = "Regions.", .whole = true}},
    .params = {{.name = "classes", .kind = ParamKind::texts, .doc = "By number or label.", .optional = true},
               {.name = "score", .doc = "The lowest score.", .optional = true},
               {.name = "min_size",
                .kind = ParamKind::size,
                .doc = "The least width and height, in pixels.",
                .optional = true,
                .min = 0},
               {.name = "max_size", .kind = ParamKind::size, .doc = "The greatest width and height.", .optional = true},
               {.name = "min_age", .doc = "The least seconds since its track began.", .optional = true, .min = 0}},
    .infer = some_of_the_regions,
    .lower = lower_to_regions,
});

const Op& in_zone_op = define_op({
    .name = "in_zone",
    .doc = "The regions that are inside a zone.",
    .ports = {{.doc = "Regions.", .whole = true},
              {.name = "zone", .doc = "A box of x1, y1, x2, y2, or a polygon as rows of x, y, in pixels."}},
    .params = {anchor_param()},
    .infer = infer_in_zone,
    .lower = lower_to_regions,
});

const Op& crossings_op = define_op({
    .name = "crossings",
    .doc =
        "An entry for each track that has just crossed a line: its `region`, the index of the `line`, the "
        "`direction`, and the `count` so far for that line and direction. The direction is 1 from left to right as "
        "one walks along the line from its first end, such as downwards over a line drawn to the right, and else -1.",
    .ports = {{.doc = "Regions from track.", .whole = true},
              {.name = "lines", .doc = "One line of x1, y1, x2, y2 in pixels, or rows of them."}},
    .params = {anchor_param(),
               {.name = "margin",
                .doc = "How far past the line the anchor must be, as a share of the box's height, so that a box "
                       "that trembles on it is not counted.",
                .fallback = CrossingOptions{}.margin,
                .min = 0}},
    .infer = infer_crossings,
    .stateful = true,
});

const Op& first_seen_op = define_op({
    .name = "first_seen",
    .doc = "The regions whose id this step has not seen before, so that each track passes once.",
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
