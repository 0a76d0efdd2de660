// `events`: the start and the end of each track. With a picture, it lowers to three ops, so that only a region that
// beats its track's best is cropped, and no frame is kept:
//
//   best_so_far(tracks, frame) -> crop_each(frame) -> track_events(tracks, crops)
#include "ops/events.hpp"

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

Port zones_port() {
  return {.name = "zones",
          .doc = "A map from names to boxes or polygons, as for in_zone. An `end` then has the seconds in each.",
          .min = 0,
          .max = Port::many,
          .whole = true,
          .keyed = true};
}

std::optional<Value> lower_events(const Operation& operation, std::span<const Value> inputs) {
  expect_region(operation, 0);
  std::vector<Argument> arguments{inputs[0]};
  for (std::size_t index = 1; index < inputs.size(); ++index) {
    if (operation.ports[index] != "picture") {
      arguments.emplace_back(operation.ports[index], inputs[index]);
      continue;
    }
    const Value frame = as_picture(inputs[index]);
    if (frame.type().kind() != Kind::image || frame.type().is_list())
      refuse("'picture' takes the frame to crop from; give it the picture that the tracks lie in");
    const Value best = step("skerry:best_so_far", {inputs[0], {"frame", frame}});
    arguments.emplace_back("crops", step("crop_each", {frame, {"regions", best}}));
  }
  return step("skerry:track_events", std::move(arguments), operation.params);
}

Type infer_track_events(const Operation& operation) {
  const Type seconds = Type::tensor(DType::f64, {});
  Type::Fields zones;
  for (std::size_t index = 1; index < operation.inputs.size(); ++index) {
    const std::string& port = operation.ports[index];
    if (port == "crops") continue;
    if (key_of(port).empty()) refuse("each of 'zones' needs a name; write `zones: {{NAME: ZONE, ...}}`");
    expect_zone(operation, index);
    zones.emplace_back(key_of(port), seconds);
  }
  Type::Fields fields{{"event", Type::object(text_type)},
                      {"region", Type::region()},
                      {"start", seconds},
                      {"end", seconds},
                      {"score", Type::tensor(DType::f32, {})}};
  if (!zones.empty()) fields.emplace_back("zones", Type::record(std::move(zones)));
  if (const auto crops = operation.find("crops")) fields.emplace_back("picture", operation.inputs[*crops].entry());
  return Type::list(Type::record(std::move(fields)));
}

const Op& events_op = define_shadowable_op({
    .name = "events",
    .doc = "Gives an entry when a track is new, and one when it has ended. Each has the `event`, \"new\" or \"end\", "
           "the `region`, the `start` time and the best `score`. An end also has the `end` time, and if they are asked "
           "for, `zones` and `picture`. On a file, all open tracks end on the last frame.",
    .ports = {{.doc = "Regions from track.", .whole = true},
              zones_port(),
              {.name = "picture",
               .doc = "The frame. An `end` then has the track's best crop of it: the one with the highest score among "
                      "those that the frame's edges cut least.",
               .min = 0,
               .whole = true}},
    .params = {anchor_param()},
    .lower = lower_events,
});

const Op& best_so_far_op = define_shadowable_op({
    .name = "best_so_far",
    .doc =
        "For each track, its part within the frame if that is the best picture of it so far, or else an empty entry.",
    .ports = {{.whole = true}, {.name = "frame", .whole = true}},
    .infer = [](const Operation&) { return Type::list(Type::region()); },
    .stateful = true,
    .internal = true,
});

const Op& track_events_op = define_shadowable_op({
    .name = "track_events",
    .doc = "events, with each track's last crop as its picture.",
    .ports = {{.whole = true}, zones_port(), {.name = "crops", .min = 0, .whole = true}},
    .params = {anchor_param()},
    .infer = infer_track_events,
    .stateful = true,
    .internal = true,
    .timing = [](const Params&) { return Timing{.lookahead = frames_to_find_the_last}; },
});

}
}
