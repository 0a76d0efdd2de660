// Ops that filter regions, and that count tracks.
#include "core/node.hpp"
#include "ops/class_choice.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/zones.hpp"
#include "skerry/ops/regions.hpp"

namespace skerry {
namespace {

Type some_of_the_regions(const Operation& operation) {
  expect_region(operation, 0);
  return Type::list(Type::region());
}

Type infer_in_zone(const Operation& operation) {
  expect_zone(operation, 1);
  return some_of_the_regions(operation);
}

Type infer_dwell(const Operation& operation) {
  expect_region(operation, 0);
  expect_zone(operation, 1);
  return Type::list(Type::record({{"region", Type::region()}, {"seconds", Type::tensor(DType::f64, {})}}));
}

Type infer_crossings(const Operation& operation) {
  expect_region(operation, 0);
  expect_lines(operation, 1);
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
    .ports = {{.doc = "Regions.", .whole = true}, zone_port()},
    .params = {anchor_param()},
    .infer = infer_in_zone,
    .lower = lower_to_regions,
});

const Op& dwell_op = define_shadowable_op({
    .name = "dwell",
    .doc = "Dwell time. Gives an entry for each track that is in a zone: its `region`, and its `seconds` there so far. "
           "They start again only once it has been detected clearly outside, and stayed out for over a second.",
    .ports = {{.doc = "Regions from track.", .whole = true}, zone_port()},
    .params = {anchor_param()},
    .infer = infer_dwell,
    .stateful = true,
});

const Op& crossings_op = define_op({
    .name = "crossings",
    .doc = "Line-crossing counter. Gives an entry for each track that has just crossed a line: its `region`, the index "
           "of the `line`, the `direction`, and the `count` so far for that line and direction. The direction is 1 "
           "from left to right, seen from the line's first end towards its second, and otherwise -1. So over a line "
           "drawn to the right, downwards is 1. A position that is predicted, jumps or trembles counts once a later "
           "one agrees, or the track "
           "has ended on that side. A sudden change of size alone does not count.",
    .ports = {{.doc = "Regions from track.", .whole = true}, lines_port()},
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
    .params = {{.name = "again",
                .doc = "Passes it again whenever this many seconds have gone by, for a second model to look at. A "
                       "predicted region then waits for its track's next detection.",
                .optional = true,
                .min = 0}},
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
