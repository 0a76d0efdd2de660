// Ops on the path that each track has lately taken.
#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/ground_plane.hpp"
#include "ops/image_rules.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

Param seconds_param(std::string doc, double fallback) {
  return {.name = "seconds", .doc = std::move(doc), .fallback = fallback, .min = 0, .max = 60};
}

Type infer_speed(const Operation& operation) {
  expect_region(operation, 0);
  for (const std::size_t index : {1, 2})
    if (!is_shaped(operation.inputs[index], {4, 2})) refuse("'{}' takes four rows of x, y", operation.ports[index]);
  return Type::list(Type::record({{"region", Type::region()}, {"speed", Type::tensor(DType::f32, {})}}));
}

/// It lowers nothing, but refuses wrong constants before the first frame.
std::optional<Value> check_reference_points(const Operation& operation, std::span<const Value> inputs) {
  infer_speed(operation);
  const Node& pixels = inputs[1].node();
  const Node& ground = inputs[2].node();
  if (pixels.is(Form::constant) && ground.is(Form::constant))
    const GroundPlane checked(pixels.operation.params.tensor("value"), ground.operation.params.tensor("value"));
  return std::nullopt;
}

const Op& speed_op = define_shadowable_op({
    .name = "speed",
    .doc =
        "Speed on flat ground. Gives an entry for each track: its `region`, and its `speed` in the units of `ground` "
        "a second. A track has none until it has been followed for half of `seconds`, nor beyond the horizon.",
    .ports = {{.doc = "Regions from track.", .whole = true},
              {.name = "pixels", .doc = "Four points of the ground as the picture shows them, as rows of x, y."},
              {.name = "ground", .doc = "The same four points on a plan of the ground, in metres or any other unit."}},
    .params = {anchor_param(), seconds_param("The speed is fitted to the detections of this many seconds.", 1)},
    .infer = infer_speed,
    .lower = check_reference_points,
    .stateful = true,
});

const Op& trails_op = define_shadowable_op({
    .name = "trails",
    .doc = "Gives each track with the recent path of its anchor as its points, oldest first. draw_lines draws those.",
    .ports = {{.doc = "Regions from track.", .whole = true}},
    .params = {anchor_param(), seconds_param("How far back a trail goes.", 2)},
    .infer =
        [](const Operation& operation) {
          expect_region(operation, 0);
          return Type::list(Type::region());
        },
    .stateful = true,
});

}
}
